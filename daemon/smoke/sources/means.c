#include "daemon/smoke/sources/means.h"

enum { RATE_COUNT = 5 };

static double *rate_of(struct emitter_def *def, int index) {
    return (double *[RATE_COUNT]){&def->density, &def->fuel, &def->flow, &def->suction, &def->temperature}[index];
}

static struct emitter_def *find_gathered(const struct emitter_means *means, const char *name) {
    return (struct emitter_def *)find_def(means->gathered.items, (uint32_t)means->gathered.count,
                                          sizeof *means->gathered.items, name);
}

bool emitter_means_add_step(struct emitter_means *means, const struct scene *scene) {
    means->spare.count = 0;
    for (uint32_t k = 0; k < scene->emitter_count; k++) {
        struct emitter_def def = scene->emitters[k], *earlier = find_gathered(means, def.name);
        for (int rate = 0; rate < RATE_COUNT; rate++)
            *rate_of(&def, rate) =
                *rate_of(&def, rate) / scene_smoke_period(scene) + (earlier ? *rate_of(earlier, rate) : 0);
        if (!LIST_APPEND(&means->spare, def))
            return false;
    }
    SWAP(means->gathered, means->spare);
    return true;
}

struct scene emitter_means_take(struct emitter_means *means, const struct scene *scene) {
    struct scene averaged = *scene;
    averaged.emitters = means->gathered.items;
    means->gathered.count = 0;
    return averaged;
}

void emitter_means_commit(struct emitter_means *means, const struct scene *scene) {
    size_t kept = 0;
    for (size_t k = 0; k < means->gathered.count; k++)
        if (find_def(scene->emitters, scene->emitter_count, sizeof *scene->emitters, means->gathered.items[k].name))
            means->gathered.items[kept++] = means->gathered.items[k];
    means->gathered.count = kept;
}

bool emitter_means_archive(struct emitter_means *means, const struct scene *scene, struct archive *archive,
                           struct error *error) {
    for (uint32_t k = 0; k < scene->emitter_count; k++) {
        const char *name = scene->emitters[k].name;
        archive_enter(archive, "emitters.%s", name);
        if (!archive_includes(archive, "gathered", find_gathered(means, name) != NULL))
            continue;
        if (archive_is_reading(archive) && !LIST_APPEND(&means->gathered, scene->emitters[k]))
            return FAIL_OUT_OF_MEMORY(error);
        double rates[RATE_COUNT];
        for (int rate = 0; rate < RATE_COUNT; rate++)
            rates[rate] = *rate_of(find_gathered(means, name), rate);
        if (!ARCHIVE_COPY(archive, "gathered", rates, RATE_COUNT))
            return false;
        for (int rate = 0; rate < RATE_COUNT; rate++)
            *rate_of(find_gathered(means, name), rate) = rates[rate];
    }
    return true;
}

void emitter_means_free(struct emitter_means *means) {
    free(means->gathered.items);
    free(means->spare.items);
}
