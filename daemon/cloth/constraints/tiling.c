#include "daemon/cloth/constraints/tiling.h"

#include "kernels/lanes.h"

#include <assert.h>
#include <sys/param.h>

// When and where a constraint is solved.
struct turn {
    uint32_t pass; // within its phase
    uint16_t phase, tile;
};

// The earliest turn that follows those of the constraints before it. `next` is by node: the earliest turn
// that is left for that node, which it moves on.
static struct turn take_turn(const struct tiling *tiling, const struct constraint *constraint,
                             uint32_t corners, struct turn *next) {
    struct turn turn = {.tile = (uint16_t)(constraint->patches[0] / tiling->tile_patches)};
    turn.phase = constraint->patches[1] / tiling->tile_patches == turn.tile ? INNER_PHASE : BORDER_PHASE;
    bool is_claimed = false;
    for (uint32_t k = 0; k < corners; k++) {
        const struct turn *after = &next[constraint->nodes[k]];
        turn.phase = MAX(turn.phase, after->phase);
        if (after->phase != BORDER_PHASE)
            continue;
        if (is_claimed && after->tile != turn.tile)
            turn.phase = JUNCTION_PHASE;
        turn.tile = after->tile;
        is_claimed = true;
    }
    if (turn.phase == JUNCTION_PHASE)
        turn.tile = 0;
    for (uint32_t k = 0; k < corners; k++)
        if (next[constraint->nodes[k]].phase == turn.phase)
            turn.pass = MAX(turn.pass, next[constraint->nodes[k]].pass);
    for (uint32_t k = 0; k < corners; k++)
        next[constraint->nodes[k]] = (struct turn){turn.pass + 1, turn.phase, turn.tile};
    return turn;
}

// Finds each constraint's turn, and counts the passes.
static bool find_turns(const struct tiling *tiling, const struct constraint_graph *graph,
                       struct pass_table *table, struct turn *turns) {
    uint32_t *order = colouring_order(graph), passes[SWEEP_PHASES] = {0};
    struct turn *next = NULL;
    const bool has_memory = order && NEW(next, graph->node_count);
    for (uint32_t k = 0; has_memory && k < graph->count; k++) {
        const struct turn turn = turns[order[k]] =
            take_turn(tiling, &graph->constraints[order[k]], graph->corners, next);
        assert(turn.tile < tiling->tile_count);
        passes[turn.phase] = MAX(passes[turn.phase], turn.pass + 1);
    }
    for (enum sweep_phase phase = 0; phase < SWEEP_PHASES; phase++)
        table->first[phase + 1] = table->first[phase] + passes[phase];
    free(order);
    free(next);
    return has_memory;
}

static uint32_t *bound_of(const struct pass_table *table, struct turn turn) {
    return pass_table_bounds(table, turn.tile) + table->first[turn.phase] + turn.pass;
}

// Within a part, constraints stay in their given order, in which neighbours use nodes that are near in
// memory. Each bound first counts the slots of its part.
static bool assign_slots(const struct tiling *tiling, const struct turn *turns, uint32_t count,
                         struct pass_table *table, uint32_t *slots) {
    const uint32_t passes = pass_table_count(table);
    if (!NEW(table->bounds, (size_t)table->tile_count * (passes + 1)) || !NEW(table->sizes, passes))
        return false;
    for (uint32_t k = 0; k < count; k++) {
        slots[k] = *bound_of(table, turns[k]);
        *bound_of(table, turns[k]) += tiling->slots_each;
    }
    for (uint32_t tile = 0, start = 0; tile < table->tile_count; tile++) {
        uint32_t *bounds = pass_table_bounds(table, tile);
        for (uint32_t pass = 0; pass < passes; pass++) {
            const uint32_t size = whole_blocks(bounds[pass]);
            table->sizes[pass] += size;
            bounds[pass] = start;
            start += size;
        }
        bounds[passes] = start;
        start += start > bounds[0] ? tiling->gap : 0;
    }
    for (uint32_t k = 0; k < count; k++)
        slots[k] += *bound_of(table, turns[k]);
    return true;
}

static bool lay_out(const struct tiling *tiling, const struct constraint_graph *graph,
                    struct pass_table *table, uint32_t *slots) {
    assert(graph->corners <= 4 && tiling->tile_count > 0);
    table->tile_count = tiling->tile_count;
    struct turn *turns;
    const bool done = NEW(turns, graph->count) && find_turns(tiling, graph, table, turns) &&
                      assign_slots(tiling, turns, graph->count, table, slots);
    free(turns);
    return done;
}

static bool is_mostly_padding(const struct pass_table *table, uint64_t used_slots) {
    uint64_t slots = 0;
    for (uint32_t pass = 0; pass < pass_table_count(table); pass++)
        slots += table->sizes[pass];
    return slots > 2 * used_slots;
}

// A fan takes a pass for each of its triangles, so tiles would multiply a mesh of fans in size. It gets one.
bool tiling_lay_out(const struct tiling *tiling, const struct constraint_graph *graph,
                    struct pass_table *table, uint32_t *slots) {
    if (!lay_out(tiling, graph, table, slots))
        return false;
    if (tiling->tile_count == 1 || !is_mostly_padding(table, (uint64_t)graph->count * tiling->slots_each))
        return true;
    pass_table_release(table);
    *table = (struct pass_table){0};
    return lay_out(&(struct tiling){1, tiling->tile_count * tiling->tile_patches, 0, tiling->slots_each},
                   graph, table, slots);
}

void pass_table_release(struct pass_table *table) {
    free(table->bounds);
    free(table->sizes);
}
