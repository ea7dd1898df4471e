// The air on the grid: its arrays on the device, and the figures of its last step. velocity.h,
// pressure.h and transport.h advance it.
#pragma once

#include "daemon/smoke/grid/detail.h"
#include "daemon/smoke/grid/multigrid.h"
#include "daemon/smoke/grid/scratch.h"
#include "daemon/smoke/grid/sums.h"
#include "kernels/smoke/grid/channels.h"
#include "kernels/smoke/solve/convergence.h"
#include "kernels/smoke/solve/fire.h"
#include "kernels/smoke/solve/transport.h"
#include "proto/scene.h"

// The mass balance since the grid was made. Smoke is counted as density times volume, in m³.
struct ledger {
    double emitted, vented, sucked, decayed, present;
    struct fuel_ledger {
        double emitted, burned, present; // kg
    } fuel;
};

// The limits on a step's work. Reaching one costs accuracy, and is reported: see warnings.c.
enum cap { CAP_PRESSURE, CAP_VISCOSITY, CAP_DIFFUSION, CAP_TRANSPORT, CAP_SUBSTEPS, CAP_COUNT };

enum { TOTAL_SLOTS = 8 };

// What the device finds in one substep of the air. The host reads them all when the step is over.
struct substep_record {
    struct pressure_progress solve;
    struct transport_plan plan;
    float contents[FADE_TOTALS], fire[FIRE_TOTALS];
};

// The channels' names, in frames, snapshots and messages.
extern const char *const channel_names[CHANNEL_COUNT];

struct air {
    struct device *device;
    struct smoke_grid grid;
    struct smoke_def def; // as of the present step
    double step_seconds;
    uint32_t substeps; // of the present step
    void *memory;
    // Transport's second buffer of each extra channel; it borrows those of the plain ones.
    struct channels spares;

    // The state: all that passes from one step to the next, beside the poses of the obstacles and the
    // emitters.
    struct vector_field velocity; // m/s
    struct channels channels;
    struct detail detail;
    float *flame; // W/m³ that burning gave the air in the last substep; NULL without the channel of fuel
    float *fuel_debts;       // see struct transport; NULL without that channel
    float *pressure;         // of the last substep, in the units of kernels/smoke/solve/pressure.h
    double pressure_seconds; // the length of that substep, which those units depend on
    // A moving average, in the units of a whole step; NULL without cloth: see shells.h.
    float *settled_pressure;
    double wind[3];        // m/s: the scene's wind as of the last substep
    double fastest;        // m/s: the most air that leaves any cell, as a speed through one face
    double sheared_speed;  // m/s: the fastest air that has vorticity; it sets the next step's substeps
    double turbulence_age; // in turnovers of its eddies
    uint64_t steps;
    struct ledger ledger;

    int32_t *flags;
    int32_t *apertures; // NULL until a wall at rest is slanted
    bool has_solids;
    float softness; // the weight of a soft face in the pressure matrix, or 0 if no cloth is in the grid
    struct scratch scratch;
    struct sums sums;
    float *totals;
    // On the device. The first stands for the previous step, and one follows for each substep.
    struct substep_record *records;
    struct substep_record *record; // of the substep that is being queued
    struct multigrid multigrid;

    // Of the last step: the worst of its substeps for the pressure, and their sum for transport.
    double pressure_residual; // relative: see reference_norm()
    uint32_t pressure_iterations, transport_substeps;
    double cfl;
    bool is_capped[CAP_COUNT];
};

// The bytes that air_create() allocates, apart from those of `detail`.
size_t air_footprint(const struct smoke_def *def);

// Still, clean air. False when memory runs out.
bool air_create(struct air *air, struct device *device, const struct smoke_def *def);
void air_destroy(struct air *air);

// These make `settled_pressure` and `apertures`, which are NULL until then. False when memory runs out.
bool air_allocate_cloth(struct air *air);
bool air_allocate_apertures(struct air *air);

// These make the channels of fire and of colour. False when memory runs out.
bool air_allocate_fuel(struct air *air);
bool air_allocate_pigments(struct air *air);

// These undo the matching air_allocate_ call, whether or not it succeeded, if no step has been taken since.
void air_release_cloth(struct air *air);
void air_release_fuel(struct air *air);
void air_release_pigments(struct air *air);

// The bytes of one array over the grid.
size_t air_channel_footprint(const struct smoke_def *def);

// Each channel has a spare, and fuel also has `flame` and `fuel_debts`.
enum { PIGMENT_ARRAYS = 3 * 2, FUEL_ARRAYS = 2 + 2 };

static inline bool air_has_pigments(const struct air *air) {
    return air->channels.count == CHANNEL_COUNT;
}

static inline bool air_has_detail(const struct air *air) {
    return air->def.detail > 1;
}

// Begins a step with its settings. True if a face of the grid has changed its type.
bool air_configure(struct air *air, const struct smoke_def *def, double seconds);

// Starts the records of a step, and points `record` at the first substep's.
void air_begin_records(struct air *air);

static inline const struct substep_record *air_previous_record(const struct air *air) {
    return air->record - 1;
}

static inline double air_substep_seconds(const struct air *air) {
    return air->step_seconds / air->substeps;
}

// The substep over the cell size, which turns a speed into a Courant number.
static inline float air_cells_per_speed(const struct air *air) {
    return (float)(air_substep_seconds(air) / air->def.cell_size);
}

// Brings the last substep's pressure to the units of this one.
static inline float air_pressure_scale(const struct air *air) {
    return air->pressure_seconds > 0 ? (float)(air_substep_seconds(air) / air->pressure_seconds) : 1;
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
