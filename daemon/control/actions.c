#include "daemon/control/actions.h"

#include "daemon/control/info.h"
#include "daemon/control/server.h"

#include <string.h>

bool action_info(struct request *request, struct runner *runner) {
    runner_refresh(runner);
    info_write(&request->reply, runner);
    return true;
}

bool action_create(struct request *request, struct runner *runner) {
    const struct entry *entry = request->entry;
    struct value *scene = value_with(value_get(request->arguments, "scene"), "name",
                                     value_text(entry->name, strlen(entry->name)));
    if (!scene)
        return FAIL_OUT_OF_MEMORY(&request->error);
    runner->world = world_create(entry->server->resources, scene, pace_now_ns(), &request->error);
    value_release(scene);
    return runner->world && action_info(request, runner);
}

bool action_scene(struct request *request, struct runner *runner) {
    struct value *tree = draft_current_tree(runner->world->history->draft);
    if (!tree)
        return FAIL_OUT_OF_MEMORY(&request->error);
    writer_value(&request->reply, NULL, tree);
    value_release(tree);
    return true;
}

bool action_update(struct request *request, struct runner *runner) {
    uint64_t first_step;
    if (!world_update(runner->world, request->arguments, &first_step, &request->error))
        return false;
    writer_open_map(&request->reply, NULL);
    writer_count(&request->reply, "step", first_step);
    writer_close(&request->reply);
    return true;
}

bool action_step(struct request *request, struct runner *runner) {
    struct world *world = runner->world;
    const uint64_t steps = (uint64_t)request_number(request, "steps");
    uint64_t first_step, taken;
    if (!world_check(world, &request->error))
        return false;
    if (value_get(request->arguments, "patch") &&
        !world_update(world, request->arguments, &first_step, &request->error))
        return false;
    if (!runner_step(runner, &request->job, steps, &taken, &request->error))
        return false;
    const struct frame_header *frame = segment_newest(world->publisher.segment);
    writer_open_map(&request->reply, NULL);
    writer_count(&request->reply, "step", frame->step);
    writer_real(&request->reply, "time", frame->time);
    if (taken < steps)
        writer_bool(&request->reply, "interrupted", true);
    writer_close(&request->reply);
    return true;
}

bool action_pause(struct request *request, struct runner *runner) {
    world_set_paused(runner->world, true);
    return action_info(request, runner);
}

bool action_resume(struct request *request, struct runner *runner) {
    if (!world_check(runner->world, &request->error))
        return false;
    world_set_paused(runner->world, false);
    return action_info(request, runner);
}

bool action_reset(struct request *request, struct runner *runner) {
    if (!world_reset(runner->world, pace_now_ns(), &request->error))
        return false;
    runner->pace = (struct pace){.due_ns = pace_now_ns()};
    return action_info(request, runner);
}
