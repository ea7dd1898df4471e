// The cells of the scene's emitters, found afresh in each step, and what the emitters do to them.
#pragma once

#include "daemon/smoke/grid/air.h"
#include "daemon/smoke/grid/device_list.h"
#include "daemon/smoke/sources/facets.h"
#include "daemon/smoke/sources/samples.h"

// One emitter's part of a list of runs. Emitters may overlap, so each has passes of its own.
struct emitter_runs {
    uint32_t first, count;
};

struct emitter_cells {
    char name[NAME_SIZE];
    struct emitter_runs runs;    // those that it holds; none if it reaches no air
    struct emitter_runs sources; // those that it adds smoke to, which are often the same
    struct emitter_runs sinks;
    bool is_whole;   // it fills its cells
    bool is_outside; // of the grid, altogether
};

struct emitters {
    DEVICE_LIST(struct emitter_cells) placed; // in the scene's order
    DEVICE_LIST(struct cell_run) runs;        // the amount is the share of each cell that the emitter fills
    DEVICE_LIST(struct cell_run) sinks; // the amount is each cell's suction, as a speed through one face
    struct device_list vertices, scratch;
    struct facets facets;
    struct samples samples;
};

// Only cells of air count, which `flags` tells. The surfaces must be listed in `samples.visibility`. False
// when memory runs out.
bool emitters_place(struct emitters *emitters, const struct scene *scene, const struct air *air,
                    const int32_t *flags);

// Adds smoke and holds temperatures.
void emitters_emit(const struct emitters *emitters, const struct scene *scene, const struct air *air);

void emitters_hold_velocity(const struct emitters *emitters, const struct scene *scene,
                            const struct air *air);

// Adds suction to the right-hand side of the pressure solve.
void emitters_draw_air(const struct emitters *emitters, const struct air *air, float *b);

// Removes what was drawn in during one substep of transport.
void emitters_drain(const struct emitters *emitters, const struct air *air, float cells_per_speed);

// Ends the step: holds temperatures again, now that the air has moved, and asks for the tallies.
void emitters_finish(struct emitters *emitters, const struct scene *scene, const struct air *air);

// Enters the step in the ledger, after the device_wait() that follows emitters_finish().
void emitters_account(const struct emitters *emitters, struct air *air);

void emitters_free(struct emitters *emitters, struct device *device);
