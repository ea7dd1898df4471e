#include "daemon/control/steps.h"

#include "daemon/clock.h"

#include <inttypes.h>
#include <math.h>

#define LONGEST_WAIT_FOR_REST 30.0 // simulated seconds, unless the steps are given

static struct asked_steps asked_of(const struct request *request, const struct runner *runner) {
    const bool until_rest = request_number(request, "until_rest") != 0;
    const double steps = until_rest && !value_get(request->arguments, "steps")
                             ? ceil(LONGEST_WAIT_FOR_REST * runner->world->history->draft->scene.rate)
                             : request_number(request, "steps");
    return (struct asked_steps){(uint64_t)steps, until_rest, false};
}

bool steps_begin(const struct request *request, struct value *entry, struct runner *runner, struct job *job,
                 steps_conclusion *conclude, struct error *error) {
    if (!world_check(runner->world, error) ||
        (value_get(entry, "patch") && !runner_update(runner, entry, &(uint64_t){0}, error)))
        return false;
    const struct asked_steps asked = asked_of(request, runner);
    if (asked.left == 0 && runner->world->has_unseen_state && world_is_whole(runner->world)) {
        runner_await_frame(runner, job);
        world_republish(runner->world, clock_now_ns());
    }
    runner_ask_for_steps(runner, job, asked, conclude);
    return true;
}

bool steps_conclude(const struct request *request, const struct runner *runner, struct asked_steps asked,
                    struct steps_outcome *outcome, struct error *error) {
    if (asked.left > 0 && runner->is_stopping)
        return FAIL(error, ERROR_UNAVAILABLE, "the world was ended after %" PRIu64 " of the steps",
                    asked_of(request, runner).left - asked.left);
    if (!world_check(runner->world, error))
        return false;
    const struct frame_header *frame = segment_newest(runner->world->publisher.segment);
    *outcome = (struct steps_outcome){frame->step, frame->time, asked};
    return true;
}

void steps_write(struct writer *reply, const char *key, const struct steps_outcome *outcome) {
    writer_open_map(reply, key);
    writer_count(reply, "step", outcome->step);
    writer_real(reply, "time", outcome->time);
    if (outcome->asked.until_rest)
        writer_bool(reply, "at_rest", outcome->asked.has_rested);
    if (outcome->asked.left > 0)
        writer_bool(reply, "interrupted", true);
    writer_close(reply);
}
