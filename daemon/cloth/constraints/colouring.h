// Greedy graph colouring. No two constraints of one colour share a node, so a colour can be solved in
// parallel. Each constraint gets a slot in a list of blocks, in an order that depends only on the input.
//
// Nodes are divided into tiles, for threads. Constraints within one tile take the inner colours, each of
// which is laid out tile by tile. Constraints that cross tiles take the border colours, each of which waits
// for the one before. Listed constraints that cross go in the first tile, for one thread, and batches in
// their lowest.
#pragma once

#include "daemon/backend/device.h"
#include "daemon/list.h"

#define CROSSES_TILES 0x80000000u

struct constraint {
    uint32_t nodes[4];
    uint32_t tile;   // with CROSSES_TILES added if it reaches into another
    uint32_t source; // the triangle or the side that it was made from
};

enum colour_phase { INNER_COLOURS, BORDER_COLOURS };

// The slots of each colour. Each tile of each colour starts a new block.
struct colours {
    uint32_t tile_count;
    bool has_tiled_borders;
    uint32_t gap;          // slots after each tile of an inner colour, unless it is empty
    uint32_t first[3];     // the first colour of each phase, and then the number of colours
    LIST(uint32_t) starts; // slot, by colour and then tile, and then the end
};

// The colours that a node has been given.
struct node_colours {
    uint64_t first_64;
    uint32_t beyond;
};

// Zero to begin with. It keeps its memory, so colouring again allocates only to grow.
struct colouring {
    uint32_t gap;   // see device_tile_gap()
    bool by_blocks; // each constraint stands for a whole block
    struct colours colours;
    LIST(uint32_t) slots; // by constraint
    LIST(uint32_t) cursors;
    LIST(struct node_colours) taken;
};

// Each constraint has `corners` nodes, all below `node_count`. False when memory runs out.
bool colouring_run(struct colouring *colouring, const struct constraint *constraints, size_t count,
                   uint32_t corners, uint32_t node_count, uint32_t tile_count);
void colouring_release(struct colouring *colouring);

static inline uint32_t colours_slot_count(const struct colours *colours) {
    return colours->starts.items[colours->starts.count - 1];
}

// The slot after the last block of a part, which is one colour's share of one tile; its start if it has none.
static inline uint32_t colours_part_end(const struct colours *colours, size_t part) {
    const uint32_t start = colours->starts.items[part], next = colours->starts.items[part + 1];
    return next > start && part / colours->tile_count < colours->first[BORDER_COLOURS] ? next - colours->gap
                                                                                       : next;
}

// One colour's tiles, for a pass. Its first slot is starts[0].
static inline struct tiles colour_tiles(const struct colours *colours, uint32_t colour, const void *family) {
    const bool is_inner = colour < colours->first[BORDER_COLOURS];
    return (struct tiles){
        is_inner ? family : NULL, is_inner || colours->has_tiled_borders ? colours->tile_count : 1,
        colours->starts.items + (size_t)colour * colours->tile_count, is_inner ? colours->gap : 0};
}
