// The input is a scene and then timeline entries. Whatever is accepted must also be read back once stored.
#include "daemon/scene/tree/merge.h"
#include "proto/schema.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/stage.h"

#include <assert.h>

static void check_storable(const struct value *tree) {
    struct writer writer;
    writer_init(&writer);
    writer_value(&writer, NULL, tree);
    struct value *read = parse_packed(&scene_key, &(struct packed){writer.buffer.data, writer.buffer.size},
                                      &(struct error){0});
    assert(value_equal(read, tree));
    value_release(read);
    writer_release(&writer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct error error;
    struct packed input = {(const char *)data, size};
    struct value *given = parse_packed(&scene_key, &input, &error), *backend = stage_backend();
    struct value *scene = given ? merge_patch(given, backend) : NULL;
    struct world *world = scene ? world_create(stage_resources(), scene, 0, &error) : NULL;
    for (struct value *entry; world && (entry = schedule_read_entry(&input, &error)); value_release(entry))
        if (world_update(world, entry, &(uint64_t){0}, &error))
            check_storable(world->history->draft->tree);
    stage_destroy(world);
    value_release(scene);
    value_release(backend);
    value_release(given);
    return 0;
}
