// The table of constraint kinds, which xpbd.c loops over. A kind is one file here that defines a struct
// constraint_kind, one row in kinds.c, and its kernel in kernels/cloth/constraints/.
#pragma once

#include "daemon/cloth/constraints/list.h"
#include "daemon/cloth/constraints/time_scale.h"
#include "daemon/cloth/constraints/weave.h"

// How often the constraints of a kind are swept.
enum schedule {
    EVERY_SUBSTEP,
    // Once in each outer substep, whose length the kind's time scale limits. Such a kind must always be
    // damped, since its dashpots stay primed.
    EVERY_OUTER_SUBSTEP,
    // As seldom as the kind's time scale allows, at a rate between the other two. Such kinds share one rate.
    AS_NEEDED,
};

// A cloth's constraints of one kind.
struct constraint_set {
    const struct constraint_kind *kind;
    struct constraint_list list;
    void *state;                     // the kind's `state_bytes`, zero to begin with
    void *plain_blocks;              // on the host: the blocks before they were first painted; or NULL
    uint64_t weighing, mass_changes; // the cloth's `weighings` and `mass_changes` as of this set's last sweep
};

// What a kind is built from. Kinds may be built at once, on different threads.
struct constraint_builder {
    const struct cloth *cloth; // only its tiles, device, fabric and `is_carried` are ready
    const struct rest_mesh *rest;
    const struct mesh_part *part;     // of `rest`: the constraints are to be those of its triangles and edges
    const struct simd_layout *layout; // NULL for a cut region
    const struct weave *weave;        // NULL unless the kind has `needs_weave`

    // By enum modulus_id, for `fill` to add to. NULL for a cut region, which keeps the uncut time scales.
    struct time_scale_histogram *histograms;

    // For a cut region: the same kind's list for the uncut cloth. Otherwise NULL.
    const struct constraint_list *uncut;
};

// What a time scale is computed from.
struct time_scale_inputs {
    const struct fabric *fabric;
    const double *unit_seconds; // by enum modulus_id: see time_scale_seconds()
    double largest_modulus;     // N/m: a greater stretch or shear modulus is clamped to this
};

// One Gauss-Seidel sweep.
struct sweep_context {
    const struct cloth *cloth;
    struct sweep sweep;
    bool primed;      // see modulus_over()
    bool is_reversed; // the colours come last to first
};

// Rows of a block that the cloth's per-vertex `paint` scales. Each is multiplied by factor^power ×
// shrink^shrink_power, where factor and shrink are means over the constraint's triangle or side.
struct painted_rows {
    size_t offset, count;
    enum paint paint;
    int power, shrink_power;
};

enum { MAX_SNAPSHOT_ARRAYS = 3, MAX_PAINTED_ROWS = 4 };

struct constraint_kind {
    enum schedule schedule;
    uint32_t corners;   // nodes in each constraint, up to 4
    size_t block_bytes; // of its kernel's block
    size_t state_bytes; // on the host, for its own use
    enum source_unit unit;
    bool needs_weave;
    bool is_coupled; // each constraint reads numbers of the others on its edge's two triangles

    // Creation has two parts, each false when memory runs out. `find` appends the constraints to the draft.
    // `fill` writes their blocks, once they have been coloured and given slots.
    bool (*find)(struct constraint_draft *draft, const struct constraint_builder *builder);
    bool (*fill)(struct constraint_draft *draft, const struct constraint_list *list,
                 const struct constraint_builder *builder);

    // The longest time between sweeps, in seconds, that gives it its true stiffness.
    double (*time_scale)(const struct time_scale_inputs *inputs);

    // May be NULL. It is called before each sweep, before any kind has moved a node in that sweep.
    void (*prepare)(struct constraint_set *set, const struct sweep_context *context, bool masses_changed);

    // Solves each constraint once.
    void (*sweep)(const struct constraint_set *set, const struct sweep_context *context);

    struct painted_rows painted_rows[MAX_PAINTED_ROWS];         // unused ones have no count
    struct snapshot_array snapshot_arrays[MAX_SNAPSHOT_ARRAYS]; // unused ones have no name
};

// In the order of a forward sweep.
extern const struct constraint_kind *const constraint_kinds[];
extern const size_t constraint_kind_count;

#define EACH_SNAPSHOT_ARRAY(array, kind)                               \
    for (const struct snapshot_array *array = (kind)->snapshot_arrays; \
         (array) < (kind)->snapshot_arrays + MAX_SNAPSHOT_ARRAYS && (array)->name; (array)++)

// The time scale of WARP, WEFT or SHEAR.
static inline double in_plane_time_scale(const struct time_scale_inputs *inputs, enum modulus_id id) {
    const struct fabric *fabric = inputs->fabric;
    const double modulus = id == SHEAR ? fabric->shear : fabric->stretch[id];
    return inputs->unit_seconds[id] / sqrt(fmin(modulus, inputs->largest_modulus)) * sqrt(fabric->density);
}

// A modulus with the fabric's damping, in the sweep's units.
static inline struct modulus damped_modulus(const struct sweep_context *context, double modulus) {
    return modulus_over(modulus, context->cloth->fabric.damping, context->sweep, context->primed);
}
