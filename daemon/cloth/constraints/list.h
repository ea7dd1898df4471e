// A coloured list of constraints of one kind, on the device, in blocks of MAX_LANES slots.
#pragma once

#include "daemon/cloth/constraints/mesh_part.h"
#include "daemon/cloth/constraints/simd_layout.h"
#include "daemon/cloth/constraints/tiling.h"
#include "kernels/cloth/constraints/compliance.h"
#include "kernels/cloth/constraints/cut_region.h"

struct shared_numbers {
    struct shared_number *items; // on the device
    uint32_t count;
};

struct constraint_list {
    void *blocks;                               // of the type that its kernel takes
    void *table;                                // of their corners: see kernels/cloth/constraints/corners.h
    uint32_t corners, block_bytes, table_bytes; // the last two are for each block
    // Identifies its tiling, so that passes over the same tiles need no barrier: see struct tiles.
    const void *family;
    struct pass_table passes;
    uint32_t *sources;      // by slot: the triangle or the side that it was made from; NO_INDEX for padding
    uint32_t *slot_of_side; // see constraint_list_index_sides(); only for a coupled kind of a cut cloth
    bool is_batched;

    // Only in a cut region: what it reads of the uncut list, which is copied to the end of its blocks, and
    // what that list reads of it.
    struct shared_numbers borrowed, lent;
};

// The host's copy of a list while it is being built. Starts zeroed.
struct constraint_draft {
    LIST(struct constraint) constraints;
    void *blocks; // every number starts as 1, which keeps the arithmetic of padding finite
    void *table;
    uint32_t *slots; // by constraint
    LIST(struct shared_number) borrowed, lent;
};

// constraint_list_lay_out() colours the draft's constraints and allocates its blocks. They are batched if the
// SIMD layout is used, and otherwise listed: in the cloth's tiles, or in one if `layout` is NULL. The caller
// fills the blocks, and then uploads them. Both functions are false when memory runs out; release the draft
// and the list either way.
bool constraint_list_lay_out(struct constraint_list *list, struct constraint_draft *draft,
                             const struct cloth *cloth, const struct simd_layout *layout, uint32_t corners,
                             size_t block_bytes);
bool constraint_list_upload(struct constraint_list *list, const struct constraint_draft *draft,
                            struct device *device);

// For a list whose sources are inner edges: the slot for each side of the mesh, or NO_INDEX. The caller frees
// the array; NULL when memory runs out.
uint32_t *constraint_list_index_sides(const struct constraint_list *list, const struct mesh *mesh);

// Asks for a copy of the number that lies `offset` floats into the uncut list's blocks. `place` receives
// where the copy will be, in floats from this list's first block. False when memory runs out.
bool constraint_draft_borrow(struct constraint_draft *draft, const struct constraint_list *list,
                             uint32_t offset, uint32_t *place);

// Turns the constraints in some slots into padding. With `has_moved_padding`, the rest of the padding is also
// pointed at the cloth's present padding nodes. False if memory runs out or the device fails.
bool constraint_list_remove(struct constraint_list *list, const struct index_list *slots,
                            const struct cloth *cloth, bool has_moved_padding, struct error *error);

void constraint_draft_release(struct constraint_draft *draft);
void constraint_list_release(struct constraint_list *list, struct device *device);

static inline uint32_t constraint_list_slot_count(const struct constraint_list *list) {
    return pass_table_tile_end(&list->passes, list->passes.tile_count - 1);
}

// One pass of a sweep, as a kernel takes it. Its constraints share no node.
struct constraint_pass {
    uint32_t turn; // the pass's index within the sweep
    struct tiles tiles;
    void *table, *blocks;
};

// Pass number `turn` of a sweep. One past the last pass, only `turn` is set.
struct constraint_pass constraint_list_pass(const struct constraint_list *list, uint32_t turn,
                                            bool is_reversed);

#define EACH_PASS(pass, list, is_reversed)                                         \
    for (struct constraint_pass pass = constraint_list_pass(list, 0, is_reversed); \
         (pass).turn < pass_table_count(&(list)->passes);                          \
         (pass) = constraint_list_pass(list, (pass).turn + 1, is_reversed))

// Updates the vectors between the corners of listed constraints from the cloth's `base`.
void constraint_list_measure(const struct constraint_list *list, const struct cloth *cloth);

// Updates which batches have a pinned node, from the masses that `sweep` has.
void constraint_list_find_pins(const struct constraint_list *list, struct device *device, struct sweep sweep);

// Converts a modulus and a damping time to the sweep's units. A dashpot is primed once it holds the strain of
// an earlier sweep. If it is not, damping is off for this sweep, which only records the strain.
struct modulus modulus_over(double modulus, double damping_seconds, struct sweep sweep, bool primed);

// What a constraint's `source` indexes. The value is how many sources each triangle has.
enum source_unit { BY_TRIANGLE = 1, BY_SIDE = 3 };

// One number that each constraint keeps between steps, in a row of its block.
struct snapshot_array {
    const char *name; // frozen: see docs/reference/snapshots.md
    size_t row_offset;
};

// Copies a snapshot array between the list and a host array that is indexed by source: for some `slots`, or
// for all if that is NULL. False if memory runs out or the device fails.
bool constraint_list_exchange(const struct constraint_list *list, const struct index_list *slots,
                              const struct snapshot_array *array, float *by_source, bool into_list,
                              struct device *device, struct error *error);

// Zeroes a snapshot array in every constraint.
void constraint_list_clear(const struct constraint_list *list, const struct snapshot_array *array,
                           struct device *device);
