// `simctl run`. The world moves only when asked, so no frame can be missed.
#include "client/common/newest.h"
#include "client/simctl/private.h"
#include "client/simctl/stop.h"
#include "client/simctl/take.h"

#include <inttypes.h>
#include <poll.h>

struct run {
    struct take take;
    struct simd_reader *reader;
    const char *world;
};

// Neither the scene nor its timeline may start the world's clock.
static bool hold_clock(struct source *source, struct simd_error *error) {
    const struct node truth = node_scalar(NODE_PLAIN, "true");
    const struct pair *timeline = node_find(&source->root, "timeline");
    for (size_t i = 0; timeline && timeline->value.kind == NODE_LIST && i < timeline->value.count; i++) {
        const struct pair *patch = node_find(&timeline->value.items[i], "patch");
        struct pair *paused = patch ? node_find(&patch->value, "paused") : NULL;
        if (paused)
            paused->value = truth;
    }
    return document_set(&source->document, &source->root, "paused", truth, error);
}

static bool ask_for_steps(struct run *run, uint64_t steps) {
    struct invocation *invocation = run->take.invocation;
    char arguments[32];
    snprintf(arguments, sizeof arguments, "steps: %" PRIu64, steps);
    return simd_send(invocation->client, "world.step", run->world, arguments, &invocation->error) != 0;
}

// Skipped steps move the progress bar too.
static bool await_steps(struct run *run) {
    struct invocation *invocation = run->take.invocation;
    struct simd_message *reply = NULL;
    while (!stop_is_asked() && simd_receive(invocation->client, &reply, &invocation->error) == 0) {
        const struct simd_frame *frame;
        if (poll(&(struct pollfd){simd_descriptor(invocation->client), POLLIN, 0}, 1, STOP_CHECK_PERIOD_MS) ==
                0 &&
            simd_peek(run->reader, &frame, NULL) == SIMD_NEW)
            progress_show(&run->take.progress, frame->step);
    }
    const bool ok = reply && !reply->error;
    if (reply && reply->error)
        invocation->error = *reply->error;
    else if (!reply && stop_is_asked())
        failure_set(&invocation->error, ERROR_UNAVAILABLE, "interrupted");
    simd_message_free(reply);
    return ok;
}

// The world takes its next steps while the last frame's copy is being written.
static bool bake_steps(struct run *run) {
    struct take *take = &run->take;
    struct simd_error *error = &take->invocation->error;
    uint64_t step = take_next(take, 0);
    if (!ask_for_steps(run, step))
        return false;
    for (uint64_t next; step; step = next) {
        const struct simd_frame *frame = await_steps(run) ? newest_frame(run->reader, error) : NULL;
        if (!frame)
            return false;
        if (frame->step != step)
            return FAILURE(error, ERROR_INTERNAL, "the world is at step %" PRIu64 ", not %" PRIu64,
                           frame->step, step);
        next = take_next(take, step);
        if ((next && !ask_for_steps(run, next - step)) || !take_write(take, frame))
            return false;
        progress_show(&take->progress, step);
    }
    return true;
}

static bool bake_world(struct invocation *invocation, void *context) {
    struct run *run = context;
    if (!invocation_ask(invocation, "world.create", "scene"))
        return false;
    run->world = simd_text(simd_get(invocation->reply->value, "name"));
    run->reader = simd_reader_open(invocation->client, run->world, &invocation->error);
    const bool ok =
        take_end(&run->take, run->world, run->reader && take_begin(&run->take) && bake_steps(run));
    simd_reader_close(run->reader);
    return ok;
}

bool command_run(struct invocation *invocation) {
    struct run run = {0};
    return take_plan(&run.take, invocation) &&
           (run.take.steps || MISUSE(invocation, "run needs --steps N")) &&
           source_read(&invocation->source, invocation->operands[0], &invocation->error) &&
           hold_clock(&invocation->source, &invocation->error) &&
           invocation_set(invocation, "scene", invocation->source.root) &&
           private_run(invocation, bake_world, &run);
}
