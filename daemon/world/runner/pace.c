#include "daemon/world/runner/pace.h"

#include <math.h>
#include <sys/param.h>

static const uint64_t catch_up_ns = 100000000, warning_lasts_ns = 5000000000;

void pace_start(struct pace *pace, uint64_t now_ns) {
    pace->due_ns = now_ns;
    pace->fraction_ns = 0;
}

uint64_t pace_next_ns(const struct pace *pace, double period_ns) {
    return pace->due_ns + (uint64_t)(pace->fraction_ns + period_ns);
}

void pace_measure(struct pace *pace, uint64_t cost_ns) {
    pace->times.count++;
    pace->times.last_ns = cost_ns;
    pace->times.total_ns += cost_ns;
    pace->times.longest_ns = MAX(pace->times.longest_ns, cost_ns);
}

void pace_advance(struct pace *pace, double period_ns, uint64_t now_ns) {
    if (period_ns == 0) {
        pace_start(pace, now_ns);
        return;
    }
    pace->due_ns = pace_next_ns(pace, period_ns);
    pace->fraction_ns = fmod(pace->fraction_ns + period_ns, 1);
    const uint64_t next_ns = pace_next_ns(pace, period_ns);
    pace->times.overruns += now_ns > next_ns;
    if (now_ns > next_ns + catch_up_ns) {
        pace->due_ns += now_ns - next_ns;
        pace->behind_ns = now_ns;
    }
}

void pace_forgive(struct pace *pace, double period_ns, uint64_t now_ns) {
    pace->due_ns += now_ns - MIN(now_ns, pace_next_ns(pace, period_ns));
}

void pace_describe(const struct pace *pace, struct status *status, uint64_t now_ns) {
    status->times = pace->times;
    if (pace->behind_ns && now_ns - pace->behind_ns < warning_lasts_ns)
        status->report.warning(&status->report,
                               "running slower than real time: steps cannot keep up with speed");
}
