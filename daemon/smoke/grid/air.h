// The air on the grid: its arrays on the device, and the figures of its last step. velocity.h,
// pressure.h and transport.h advance it.
#pragma once

#include "daemon/smoke/grid/multigrid.h"
#include "daemon/smoke/grid/sums.h"
#include "proto/scene.h"

// Smoke is counted as density times volume, in m³.
struct ledger {
    double emitted, vented, sucked, decayed, present;
};

enum cap { CAP_PRESSURE, CAP_VISCOSITY, CAP_DIFFUSION, CAP_TRANSPORT, CAP_COUNT };

enum { TOTAL_SLOTS = 8 };

struct air {
    struct device *device;
    struct smoke_grid grid;
    struct smoke_def def; // as of the present step
    double seconds;       // of a step
    void *memory;

    // All that passes from one step to the next, beside the poses of the obstacles.
    struct vector_field velocity; // m/s
    float *density, *heat;
    float *pressure;         // the next solve's first guess, in the units of kernels/smoke/solve/pressure.h
    float *settled_pressure; // what cloth has come to bear: see shells.h
    double wind[3];          // that the air has been brought to
    uint64_t steps;
    struct ledger ledger;

    int32_t *flags;
    bool is_bounded;              // the velocity's ghosts are as the grid's faces now ask
    float softness;               // of the faces that cloth closes, or 0 if there is no cloth
    struct vector_field spare[2]; // hold nothing between the parts of a step, and trade places with the state
    struct sums sums;
    float *totals;
    struct multigrid multigrid;

    double pressure_residual; // over the right-hand side
    uint32_t pressure_iterations, transport_substeps;
    double cfl;
    bool is_capped[CAP_COUNT];
    bool has_abandoned_smoke; // surfaces left much of it behind: see redistribution.h
};

size_t air_footprint(const struct smoke_def *def);

// Still, clean air. False when memory runs out.
bool air_create(struct air *air, struct device *device, const struct smoke_def *def);
void air_destroy(struct air *air);

// Makes `settled_pressure`, which is NULL until then. False when memory runs out.
bool air_admit_cloth(struct air *air);

// Takes a step's settings. True if a face of the grid has changed its type.
bool air_configure(struct air *air, const struct smoke_def *def, double seconds);

// The cells that one m/s covers in a step.
static inline float air_cells_per_speed(const struct air *air) {
    return (float)(air->seconds / air->def.cell_size);
}

static inline double air_cell_volume(const struct air *air) {
    return air->def.cell_size * air->def.cell_size * air->def.cell_size;
}

static inline bool air_face_is(const struct air *air, int axis, int side, enum boundary_type type) {
    return air->def.boundary[axis][side].type == type;
}

bool air_has_face(const struct air *air, enum boundary_type type);

// Covers the low face of every cell, and the high faces of the grid that are outflows.
struct range air_faces(const struct air *air, float item_ns);
