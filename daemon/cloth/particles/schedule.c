#include "daemon/cloth/particles/schedule.h"

// In seconds. Contact needs substeps this short, however coarse the mesh.
#define LONGEST_SUBSTEP (1.0 / 1920)
// `auto` goes below this only for stability, and otherwise leaves a very stiff fabric softer, and says so.
#define SHORTEST_SUBSTEP (1.0 / 24000)

// A fabric that asks for this many times the limit on substeps is most likely in the wrong units. The limit
// could not resolve it, so it is not spent.
#define HOPELESS_FACTOR 4

static uint32_t count_in(double seconds, double each) {
    return (uint32_t)fmax(1, fmin(ceil(seconds / each - 1e-6), MAX_SUBSTEPS));
}

// As short as the fabric needs, and the same number in each outer substep.
static void choose_auto_substeps(struct cloth *cloth, const struct time_scales *scales, double seconds) {
    const double accurate = fmax(scales->substep, SHORTEST_SUBSTEP);
    const double stable =
        seconds > HOPELESS_FACTOR * MAX_SUBSTEPS * scales->stable_substep ? INFINITY : scales->stable_substep;
    const uint32_t least = count_in(seconds, fmin(fmin(accurate, stable), LONGEST_SUBSTEP));
    cloth->schedule.outer_substeps =
        even_parts(least, count_in(seconds, fmin(scales->outer_substep, LONGEST_OUTER_SUBSTEP)));
    cloth->schedule.substeps = (uint32_t)fmin(
        cloth->schedule.outer_substeps * ceil((double)least / cloth->schedule.outer_substeps), MAX_SUBSTEPS);
}

static void take_substeps(struct cloth *cloth, uint32_t given, const struct time_scales *scales,
                          double seconds) {
    cloth->schedule.substeps = given;
    cloth->schedule.outer_substeps =
        even_parts(given, count_in(seconds, fmin(scales->outer_substep, LONGEST_OUTER_SUBSTEP)));
}

void cloth_divide_step(struct cloth *cloth, uint32_t given, double seconds) {
    const struct time_scales scales = cloth->method->time_scales(cloth->method_state, &cloth->fabric);
    cloth->schedule.needed_substeps = ceil(seconds / scales.substep - 1e-6);
    cloth->schedule.substeps_are_auto = !given;
    if (given)
        take_substeps(cloth, given, &scales, seconds);
    else
        choose_auto_substeps(cloth, &scales, seconds);
}
