#include "tests/fuzz/stage.h"

#include <assert.h>

static struct resources resources = {.budget.limit = 4 << 20};

static void release_backends(void) {
    backends_destroy(resources.backends);
}

struct resources *stage_resources(void) {
    if (!resources.backends) {
        resources.backends = backends_create(1, NULL, &(struct error){0});
        atexit(release_backends);
    }
    return &resources;
}

struct value *stage_backend(void) {
    return value_with(NULL, "backend", value_text("cpu", 3));
}

void stage_destroy(struct world *world) {
    world_destroy(world);
    assert(resources.budget.used == 0);
}
