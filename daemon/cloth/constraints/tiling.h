// Lays a sweep out in passes, and gives each constraint a slot in a list of blocks. Constraints that share a
// node keep the order of colouring.h, so the result of a sweep is the same for any number of tiles.
//
// A tile is a run of patches, for one thread. The passes come in three phases, and threads need a barrier
// only between phases. With one tile, as on a GPU, there is only the first.
#pragma once

#include "daemon/backend/device.h"
#include "daemon/cloth/constraints/colouring.h"

enum sweep_phase {
    INNER_PHASE,    // each tile solves what lies within it, and follows nothing that does not
    BORDER_PHASE,   // each tile solves some of the rest, on nodes that no other tile then touches
    JUNCTION_PHASE, // one thread solves what is left
    SWEEP_PHASES
};

// The slots of each pass. Each tile has its passes one after another, so that its thread streams through one
// run of memory. A part is one pass's share of one tile, and starts a new block.
struct pass_table {
    uint32_t tile_count;
    uint32_t first[SWEEP_PHASES + 1]; // the first pass of each phase, followed by the number of passes
    uint32_t *bounds;                 // by tile: the first slot of each part, followed by the end of the last
    uint32_t *sizes;                  // by pass: the slots in all its parts
};

struct tiling {
    uint32_t tile_count, tile_patches; // the second is how many patches each tile has
    uint32_t gap;                      // slots between tiles: see device_tile_gap()
    uint32_t slots_each;               // for a constraint: 1, or MAX_LANES if it stands for a whole block
};

// Fills a zeroed table, which is to be released either way, and `slots` by constraint. False when memory runs
// out.
bool tiling_lay_out(const struct tiling *tiling, const struct constraint_graph *graph,
                    struct pass_table *table, uint32_t *slots);
void pass_table_release(struct pass_table *table);

static inline uint32_t pass_table_count(const struct pass_table *table) {
    return table->first[SWEEP_PHASES];
}

// A tile's row of `bounds`.
static inline uint32_t *pass_table_bounds(const struct pass_table *table, uint32_t tile) {
    return table->bounds + (size_t)tile * (pass_table_count(table) + 1);
}

static inline uint32_t pass_table_tile_end(const struct pass_table *table, uint32_t tile) {
    return pass_table_bounds(table, tile)[pass_table_count(table)];
}

// One pass's tiles. Its first slot is bounds[0]. An inner pass stays within the tiles of the cloth's nodes,
// so it joins their `family`, and needs no barrier after a pass over them. Border passes are a family of
// their own.
static inline struct tiles pass_table_tiles(const struct pass_table *table, uint32_t pass,
                                            const void *family) {
    return (struct tiles){pass < table->first[BORDER_PHASE] ? family : table, table->bounds + pass,
                          pass_table_count(table) + 1,
                          pass < table->first[JUNCTION_PHASE] ? table->tile_count : 1, table->sizes[pass]};
}
