// When a running world's steps are due. Deadlines are absolute, so lateness does not add up; a world that
// falls far behind gives the lost time up and does not race to win it back.
#pragma once

#include "daemon/clock.h"
#include "daemon/world/status.h"

// Starts zeroed. Times are on CLOCK_MONOTONIC.
struct pace {
    uint64_t due_ns;    // of the last step, or when the clock was started
    double fraction_ns; // what rounding left out of `due_ns`
    uint64_t behind_ns; // when time was last given up, or 0
    struct step_times times;
};

// The next step is due one period from now.
void pace_start(struct pace *pace, uint64_t now_ns);
uint64_t pace_next_ns(const struct pace *pace, double period_ns);

// Notes what any step cost.
void pace_measure(struct pace *pace, uint64_t cost_ns);

// Moves on past a paced step that ended at `now_ns`. A period of 0 is unpaced.
void pace_advance(struct pace *pace, double period_ns, uint64_t now_ns);

// Moves the clock on, if need be, so that the next step is not late.
void pace_forgive(struct pace *pace, double period_ns, uint64_t now_ns);

// Adds the step times, and a warning if the world has lately been too slow.
void pace_describe(const struct pace *pace, struct status *status, uint64_t now_ns);
