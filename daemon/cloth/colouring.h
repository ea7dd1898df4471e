// Sorts elements into colours, within which no two share a node, and gives each a slot in a list of
// blocks. The order depends on nothing but the elements.
//
// Nodes lie in tiles. Elements within one tile take the first colours, each of which is laid out tile by
// tile. Those on a seam between tiles take the rest, and each of these colours waits for the one before.
// Lists put all their seams in the first tile, for one thread; bundles put each in the lower of its tiles.
#pragma once

#include "daemon/backend/device.h"
#include "daemon/list.h"

#define ON_SEAM 0x80000000u

struct element {
    uint32_t nodes[4];
    uint32_t tile;   // with ON_SEAM added if it reaches into another
    uint32_t source; // its maker's own way to know it again
};

enum colour_kind { INNER_COLOURS, SEAM_COLOURS };

// Where the colours lie. Each tile of each begins a block.
struct colours {
    uint32_t tile_count;
    bool has_tiled_seams;
    uint32_t gap;          // slots after each tile of an inner colour, unless it is empty
    uint32_t first[3];     // colour of each kind, and then the end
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
    bool by_blocks; // each element stands for a whole block
    struct colours colours;
    LIST(uint32_t) slots; // by element
    LIST(uint32_t) cursors;
    LIST(struct node_colours) taken;
};

// Each element has `corners` nodes, all below `node_count`. False when memory runs out.
bool colouring_run(struct colouring *colouring, const struct element *elements, size_t count,
                   uint32_t corners, uint32_t node_count, uint32_t tile_count);
void colouring_release(struct colouring *colouring);

static inline uint32_t colours_slot_count(const struct colours *colours) {
    return colours->starts.items[colours->starts.count - 1];
}

// The slot after the last block of a part, which is one colour's share of one tile; its start if it has none.
static inline uint32_t colours_part_end(const struct colours *colours, size_t part) {
    const uint32_t start = colours->starts.items[part], next = colours->starts.items[part + 1];
    return next > start && part / colours->tile_count < colours->first[SEAM_COLOURS] ? next - colours->gap
                                                                                     : next;
}

// One colour's tiles, for a pass. Its first slot is starts[0].
static inline struct tiles colour_tiles(const struct colours *colours, uint32_t colour, const void *family) {
    const bool is_inner = colour < colours->first[SEAM_COLOURS];
    return (struct tiles){
        is_inner ? family : NULL, is_inner || colours->has_tiled_seams ? colours->tile_count : 1,
        colours->starts.items + (size_t)colour * colours->tile_count, is_inner ? colours->gap : 0};
}
