#include "daemon/cloth/constraints/colouring.h"

#include "daemon/geometry/order.h"

#include <sys/param.h>

// The groups of constraints, from the last in a sweep to the first. Those of a patch that touch a border have
// the least choice of colour, and so are given theirs before the rest.
enum group { JUNCTION, BORDER, BESIDE_BORDER, INTERIOR, GROUP_COUNT };

static bool crosses_patches(const struct constraint *constraint) {
    return constraint->patches[0] != constraint->patches[1];
}

// A constraint between patches claims its nodes for the lowest of them, unless another patch has claimed one.
// `claims` is by node: 1 + that patch, or 0.
static enum group claim_nodes(const struct constraint *constraint, uint32_t corners, uint16_t *claims) {
    const uint16_t claim = constraint->patches[0] + 1;
    for (uint32_t k = 0; k < corners; k++)
        if (claims[constraint->nodes[k]] != 0 && claims[constraint->nodes[k]] != claim)
            return JUNCTION;
    for (uint32_t k = 0; k < corners; k++)
        claims[constraint->nodes[k]] = claim;
    return BORDER;
}

static enum group group_within_patch(const struct constraint *constraint, uint32_t corners,
                                     const uint16_t *claims) {
    for (uint32_t k = 0; k < corners; k++)
        if (claims[constraint->nodes[k]] != 0)
            return BESIDE_BORDER;
    return INTERIOR;
}

static void find_groups(const struct constraint_graph *graph, uint16_t *claims, uint8_t *groups) {
    for (uint32_t k = 0; k < graph->count; k++)
        if (crosses_patches(&graph->constraints[k]))
            groups[k] = claim_nodes(&graph->constraints[k], graph->corners, claims);
    for (uint32_t k = 0; k < graph->count; k++)
        if (!crosses_patches(&graph->constraints[k]))
            groups[k] = group_within_patch(&graph->constraints[k], graph->corners, claims);
}

// Rules out every colour below the highest that each node has, so that the next group's are all above it.
static void close_group(struct node_colours *taken, uint32_t node_count) {
    for (struct node_colours *node = taken; node < taken + node_count; node++)
        if (node->beyond > 0)
            node->first_64 = UINT64_MAX;
        else if (node->first_64 != 0)
            node->first_64 = UINT64_MAX >> __builtin_clzll(node->first_64);
}

// The first patch has a border only at its end, so it is coloured backwards from there. On a grid, that lets
// its colours alternate in step with those of the other patches.
static uint32_t place_in_turn(const struct constraint_graph *graph, uint32_t first_patch_end, uint32_t turn) {
    return first_patch_end < graph->count && turn < first_patch_end ? first_patch_end - 1 - turn : turn;
}

// Returns how many colours there are.
static uint32_t find_colours(const struct constraint_graph *graph, const uint8_t *groups,
                             struct node_colours *taken, uint32_t *colours) {
    uint32_t colour_count = 0, first_patch_end = 0;
    while (first_patch_end < graph->count && graph->constraints[first_patch_end].patches[0] == 0)
        first_patch_end++;
    for (enum group group = 0; group < GROUP_COUNT; group++) {
        for (uint32_t turn = 0; turn < graph->count; turn++) {
            const uint32_t k = place_in_turn(graph, first_patch_end, turn);
            if (groups[k] != group)
                continue;
            colours[k] = take_colour(taken, graph->constraints[k].nodes, graph->corners);
            colour_count = MAX(colour_count, colours[k] + 1);
        }
        if (group <= BORDER && colour_count > 0)
            close_group(taken, graph->node_count);
    }
    return colour_count;
}

// Borders were coloured first and must be solved last, so this reverses the colours if there are any borders.
static void reverse_if_divided(const struct constraint_graph *graph, uint32_t colour_count,
                               uint32_t *colours) {
    bool is_divided = false;
    for (uint32_t k = 0; k < graph->count; k++)
        is_divided |= crosses_patches(&graph->constraints[k]);
    for (uint32_t k = 0; is_divided && k < graph->count; k++)
        colours[k] = colour_count - 1 - colours[k];
}

uint32_t *colouring_order(const struct constraint_graph *graph) {
    uint32_t *order = order_create(graph->count), *colours = NULL;
    uint16_t *claims = NULL;
    uint8_t *groups = NULL;
    struct node_colours *taken = NULL;
    bool done = order && NEW(colours, graph->count) && NEW(groups, graph->count) &&
                NEW(claims, graph->node_count) && NEW(taken, graph->node_count);
    if (done) {
        find_groups(graph, claims, groups);
        const uint32_t colour_count = find_colours(graph, groups, taken, colours);
        reverse_if_divided(graph, colour_count, colours);
        done = order_by_key(order, graph->count, colours, 1, colour_count);
    }
    free(colours);
    free(claims);
    free(groups);
    free(taken);
    if (done)
        return order;
    free(order);
    return NULL;
}
