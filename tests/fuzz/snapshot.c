// The input is a snapshot, whose checksum is put right so that the checks behind it are reached. A world that
// is loaded takes a step, since that is where unchecked state would do its harm.
#include "daemon/world/snapshot.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/stage.h"

#include <string.h>
#include <xxhash.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *copy = memcpy(malloc(size + 1), data, size);
    if (size >= sizeof(uint64_t)) {
        const uint64_t checksum = XXH3_64bits(copy, size - sizeof checksum);
        memcpy(copy + size - sizeof checksum, &checksum, sizeof checksum);
    }
    struct error error;
    struct snapshot snapshot;
    struct world *world = snapshot_open(&snapshot, copy, size, stage_backend(), &error)
                              ? snapshot_load(&snapshot, stage_resources(), 0)
                              : NULL;
    snapshot_close(&snapshot);
    free(copy);
    if (world)
        world_step(world, 0, (struct yield){0});
    stage_destroy(world);
    return 0;
}
