#include "daemon/control/info.h"

#include "proto/spelling.h"
#include "proto/version.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void write_folder(struct writer *writer, struct folder *folder) {
    char path[PATH_MAX];
    writer_text(writer, "state_folder",
                folder ? spelling_escape(path, sizeof path, folder->path, strlen(folder->path)) : NULL);
    writer_open_list(writer, "warnings");
    if (folder) {
        pthread_mutex_lock(&folder->lock);
        for (uint32_t k = 0; k < folder->warning_count; k++)
            writer_text(writer, NULL, folder->warnings[k]);
        pthread_mutex_unlock(&folder->lock);
    }
    writer_close(writer);
}

static void write_limits(struct writer *writer, const struct budget *budget) {
    writer_open_map(writer, "limits");
#define WRITE_LIMIT(constant, key, value) writer_count(writer, #key, constant);
    LIMITS(WRITE_LIMIT)
#undef WRITE_LIMIT
    writer_count(writer, "memory_bytes", budget->limit);
    writer_close(writer);
}

static void write_backends(struct writer *writer, struct backends *backends) {
    writer_open_map(writer, "backends");
    for (enum backend_kind kind = BACKEND_CPU; kind <= BACKEND_GLES; kind++) {
        const struct backend_status status = backends_status(backends, kind);
        writer_open_map(writer, status.name);
        writer_bool(writer, "available", status.available);
        writer_text(writer, "reason", status.reason);
        writer_close(writer);
    }
    writer_close(writer);
}

void info_write_server(struct writer *writer, struct resources *resources, struct folder *folder) {
    writer_open_map(writer, NULL);
    writer_text(writer, "version", SIMD_VERSION);
    writer_count(writer, "protocol", PROTOCOL_VERSION);
    writer_count(writer, "memory_bytes", resources->budget.used);
    write_folder(writer, folder);
    write_limits(writer, &resources->budget);
    write_backends(writer, resources->backends);
    writer_close(writer);
}

void info_write_frame(struct writer *writer, const struct status *status) {
    writer_count(writer, "step", status->step);
    writer_real(writer, "time", status->time);
    writer_text(writer, "shm", status->shm);
    writer_count(writer, "frame", status->frame);
    writer_count(writer, "epoch", status->epoch);
}

static void write_times(struct writer *writer, const struct step_times *times) {
    writer_open_map(writer, "step_ms");
    writer_real(writer, "last", (double)times->last_ns / 1e6);
    writer_real(writer, "mean", times->count ? (double)times->total_ns / (double)times->count / 1e6 : 0);
    writer_real(writer, "max", (double)times->longest_ns / 1e6);
    writer_close(writer);
    writer_count(writer, "overruns", times->overruns);
}

static int compare_figures(const void *left, const void *right) {
    const struct figure *a = left, *b = right;
    const int section = strcmp(a->section, b->section), owner = strcmp(a->owner, b->owner);
    return section ? section : owner ? owner : strcmp(a->name, b->name);
}

// Writes the figures of one section and owner, and returns the first of the next.
static const struct figure *write_owner(struct writer *writer, const struct figure *first,
                                        const struct figure *end) {
    const struct figure *figure = first;
    if (first->owner[0])
        writer_open_map(writer, first->owner);
    for (; figure < end && !strcmp(figure->section, first->section) && !strcmp(figure->owner, first->owner);
         figure++)
        writer_number(writer, figure->name, figure->value);
    if (first->owner[0])
        writer_close(writer);
    return figure;
}

static void write_figures(struct writer *writer, struct status *status) {
    const size_t count = status->figures.count;
    if (count == 0)
        return;
    qsort(status->figures.items, count, sizeof(struct figure), compare_figures);
    for (const struct figure *figure = status->figures.items, *end = figure + count; figure < end;) {
        const char *section = figure->section;
        writer_open_map(writer, section);
        while (figure < end && strcmp(figure->section, section) == 0)
            figure = write_owner(writer, figure, end);
        writer_close(writer);
    }
}

static void warn_of_slow_step(struct writer *writer, uint64_t began_ns) {
    const uint64_t lasted_ns = began_ns ? clock_now_ns() - began_ns : 0;
    char text[WARNING_SIZE];
    if (lasted_ns < SLOW_STEP_NS)
        return;
    snprintf(text, sizeof text, "a step that began %.0f s ago has not ended", (double)lasted_ns / 1e9);
    writer_text(writer, NULL, text);
}

static void write_status(struct writer *writer, struct status *status, uint64_t stepping_since_ns) {
    writer_open_map(writer, NULL);
    writer_text(writer, "name", status->name);
    writer_text(writer, "state", status_state_name(status));
    writer_text(writer, "backend", status->backend);
    info_write_frame(writer, status);
    writer_number(writer, "rate", status->rate);
    write_times(writer, &status->times);
    writer_count(writer, "memory_bytes", status->memory_bytes);
    writer_count(writer, "timed_patches", status->timed_patches);
    writer_bool(writer, "kept", status->is_kept);
    writer_open_list(writer, "warnings");
    for (uint32_t k = 0; k < status->warning_count; k++)
        writer_text(writer, NULL, status->warnings[k]);
    warn_of_slow_step(writer, stepping_since_ns);
    writer_close(writer);
    write_figures(writer, status);
    writer_close(writer);
}

uint64_t info_write(struct writer *writer, struct runner *runner) {
    struct status *status = runner_lock_status(runner);
    write_status(writer, status, runner->stepping_since_ns);
    const uint64_t frame = status->frame;
    runner_unlock_status(runner);
    return frame;
}

void info_write_recovering(struct writer *writer, const char *name) {
    struct status status = {.state = WORLD_RECOVERING, .backend = "", .is_kept = true};
    memcpy(status.name, name, sizeof status.name);
    write_status(writer, &status, 0);
}
