#include "daemon/world/status.h"

#include <stdlib.h>
#include <string.h>

static void copy_text(char *to, size_t size, const char *text) {
    *(char *)mempcpy(to, text, strnlen(text, size - 1)) = '\0';
}

static void add_warning(struct report *report, const char *text) {
    struct status *status = (struct status *)report;
    if (status->warning_count == MAX_WARNINGS)
        copy_text(status->warnings[MAX_WARNINGS - 1], WARNING_SIZE,
                  "there are more warnings than can be listed");
    else
        copy_text(status->warnings[status->warning_count++], WARNING_SIZE, text);
}

static void add_figure(struct report *report, const char *section, const char *owner, const char *name,
                       double value) {
    struct status *status = (struct status *)report;
    if (!LIST_RESERVE(&status->figures, status->figures.count + 1)) {
        add_warning(report, "a figure is left out for lack of memory");
        return;
    }
    struct figure *figure = &status->figures.items[status->figures.count++];
    copy_text(figure->section, sizeof figure->section, section);
    copy_text(figure->owner, sizeof figure->owner, owner ? owner : "");
    copy_text(figure->name, sizeof figure->name, name);
    figure->value = value;
}

void status_begin(struct status *status) {
    status->report = (struct report){add_warning, add_figure};
    status->figures.count = 0;
    status->warning_count = 0;
}

void status_repeat_history(struct status *status, const struct status *earlier) {
    for (uint32_t k = 0; k < earlier->history_warning_count; k++)
        add_warning(&status->report, earlier->warnings[k]);
    status->history_warning_count = status->warning_count;
    for (size_t k = 0; k < earlier->figures.count; k++) {
        const struct figure *figure = &earlier->figures.items[k];
        add_figure(&status->report, figure->section, figure->owner, figure->name, figure->value);
    }
}

void status_release(struct status *status) {
    free(status->figures.items);
}

const char *status_state_name(const struct status *status) {
    static const char *const names[] = {[WORLD_RUNNING] = "running",
                                        [WORLD_PAUSED] = "paused",
                                        [WORLD_FAULTED] = "faulted",
                                        [WORLD_RECOVERING] = "recovering"};
    return names[status->state];
}
