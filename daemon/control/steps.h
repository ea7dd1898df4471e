// What world.step does to one world, and worlds.step to each of many.
#pragma once

#include "daemon/control/request.h"

struct steps_outcome {
    uint64_t step;
    double time;
    struct asked_steps asked;
};

// These two are for the world's thread, and false on failure. The first applies `entry` if it has a patch,
// and then asks for the request's steps.
bool steps_begin(const struct request *request, struct value *entry, struct runner *runner, struct job *job,
                 steps_conclusion *conclude, struct error *error);
bool steps_conclude(const struct request *request, const struct runner *runner, struct asked_steps asked,
                    struct steps_outcome *outcome, struct error *error);

void steps_write(struct writer *reply, const char *key, const struct steps_outcome *outcome);
