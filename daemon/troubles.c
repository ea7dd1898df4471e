#include "daemon/troubles.h"

#include "proto/spelling.h"
#include "proto/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MOST_STORED_BYTES = (MAX_TROUBLES + 1) * (TROUBLE_KEY_SIZE + TROUBLE_TEXT_SIZE) };

static struct trouble *find_or_add(struct troubles *troubles, const char *key) {
    uint32_t k = 0;
    while (k < troubles->count && k < MAX_TROUBLES &&
           strncmp(troubles->items[k].key, key, TROUBLE_KEY_SIZE - 1) != 0)
        k++;
    if (k == troubles->count)
        memcpy(troubles->items[troubles->count++].key, key, strnlen(key, TROUBLE_KEY_SIZE - 1));
    return &troubles->items[k];
}

void troubles_note(struct troubles *troubles, const char *key, const char *format, ...) {
    struct trouble *trouble = find_or_add(troubles, key);
    trouble->step_count += trouble->step_count == 0 || trouble->last_step != troubles->step;
    trouble->last_step = troubles->step;
    va_list arguments;
    va_start(arguments, format);
    text_format(trouble->text, sizeof trouble->text, format, arguments);
    va_end(arguments);
}

void troubles_adopt(struct troubles *troubles, const char *key, const char *text, uint64_t step_count) {
    if (step_count == 0)
        return;
    struct trouble *trouble = find_or_add(troubles, key);
    trouble->step_count = step_count;
    trouble->last_step = UNKNOWN_STEP;
    snprintf(trouble->text, sizeof trouble->text, "%s", text);
}

void troubles_report(const struct troubles *troubles, struct report *report) {
    for (uint32_t k = 0; k < troubles->count; k++) {
        const struct trouble *trouble = &troubles->items[k];
        char last[48] = "";
        if (trouble->last_step != UNKNOWN_STEP)
            snprintf(last, sizeof last, ", last at step %" PRIu64, trouble->last_step);
        report_warning(report, "%s%s (in %" PRIu64 " step%s%s)",
                       k < MAX_TROUBLES ? "" : "more kinds of trouble, such as ", trouble->text,
                       trouble->step_count, trouble->step_count == 1 ? "" : "s", last);
    }
}

bool troubles_save(const struct troubles *troubles, struct archive *archive) {
    if (troubles->count == 0)
        return true;
    char texts[MOST_STORED_BYTES], *end = texts;
    uint64_t steps[MAX_TROUBLES + 1][2];
    for (uint32_t k = 0; k < troubles->count; k++) {
        const struct trouble *trouble = &troubles->items[k];
        end = stpcpy(end, trouble->key) + 1;
        end = stpcpy(end, trouble->text) + 1;
        steps[k][0] = trouble->step_count;
        steps[k][1] = trouble->last_step;
    }
    return archive_put(archive, "trouble_steps", ARCHIVE_U64, steps, 2 * (size_t)troubles->count) &&
           archive_put(archive, "troubles", ARCHIVE_BYTES, texts, (size_t)(end - texts));
}

// Moves past the next text that ends in a zero, and returns it. NULL if there is none.
static const char *take_text(const char **texts, size_t *bytes_left) {
    const char *text = *texts;
    const size_t length = strnlen(text, *bytes_left);
    if (length == *bytes_left)
        return NULL;
    *texts += length + 1;
    *bytes_left -= length + 1;
    return text;
}

bool troubles_load(struct troubles *troubles, struct archive *archive) {
    if (!archive_has(archive, "troubles"))
        return true;
    size_t count, bytes;
    const uint64_t(*steps)[2] =
        archive_get_rows(archive, "trouble_steps", ARCHIVE_U64, 2, MAX_TROUBLES + 1, &count);
    const char *texts = archive_get_rows(archive, "troubles", ARCHIVE_BYTES, 1, MOST_STORED_BYTES, &bytes);
    if (!steps || !texts)
        return false;
    for (size_t k = 0; k < count; k++) {
        const char *key = take_text(&texts, &bytes), *text = take_text(&texts, &bytes);
        if (!key || !text)
            return archive_refuse(archive, "troubles", "has too few texts");
        struct trouble *trouble = &troubles->items[troubles->count++];
        *trouble = (struct trouble){.step_count = steps[k][0], .last_step = steps[k][1]};
        memcpy(trouble->key, key, strnlen(key, TROUBLE_KEY_SIZE - 1));
        spelling_escape(trouble->text, sizeof trouble->text, text, strlen(text));
    }
    return true;
}
