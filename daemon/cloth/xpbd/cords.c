#include "daemon/cloth/xpbd/cords.h"

#include "kernels/cloth/weave.h"

#include <string.h>

#define STRAIGHT 0.8f     // the cosine of the sharpest turn that a run of links may take
enum { MOST_LINKS = 12 }; // at one node; a hub has more, and no run goes through those

enum { STAGGER = 3 }; // links between the places where neighbouring runs are cut

struct thread_size {
    float length, geometry;
};

struct thread_draft {
    struct element_draft draft;
    LIST(struct thread_size) sizes;
};

static bool add_thread(struct thread_draft *threads, struct element element, struct thread_size size) {
    return LIST_APPEND(&threads->draft.list, element) && LIST_APPEND(&threads->sizes, size);
}

// Uploads the draft if it was `listed`, and releases it.
static bool finish(struct elements *elements, struct thread_draft *threads, bool listed,
                   const struct cloth *cloth, const struct strips *strips) {
    struct element_draft *draft = &threads->draft;
    bool made = listed && elements_lay_out(elements, draft, cloth, strips, 2, sizeof(struct thread_block));
    for (size_t k = 0; made && k < draft->list.count; k++) {
        struct thread_block *block = (struct thread_block *)draft->blocks + draft->slots[k] / MAX_LANES;
        block->length[draft->slots[k] % MAX_LANES] = threads->sizes.items[k].length;
        block->geometry[draft->slots[k] % MAX_LANES] = threads->sizes.items[k].geometry;
    }
    made = made && elements_upload(elements, draft, cloth->device);
    element_draft_release(draft);
    free(threads->sizes.items);
    return made;
}

// An edge as a strip of the fabric that has its nodes' area.
static struct thread_size size_of(const struct sheet *sheet, const uint32_t nodes[2]) {
    const float length = point_length(sheet_span(sheet, nodes[0], nodes[1]));
    return (struct thread_size){length,
                                2 * length * length / (sheet->area[nodes[0]] + sheet->area[nodes[1]])};
}

bool struts_create(struct elements *struts, const struct elements *triangles, const struct cloth *cloth) {
    const struct mesh *mesh = &cloth->sheet.mesh;
    struct thread_draft threads = {0};
    bool *wanted;
    bool listed = NEW(wanted, mesh->edge_count);
    for (uint32_t slot = 0; listed && slot < elements_slot_count(triangles); slot++)
        for (int k = 0; k < 3 && triangles->sources[slot] != NO_INDEX; k++)
            wanted[mesh->triangle_edges[triangles->sources[slot]][k]] = true;
    for (const struct edge *edge = mesh->edges; listed && edge < mesh->edges + mesh->edge_count; edge++)
        listed =
            !wanted[edge - mesh->edges] ||
            add_thread(&threads, (struct element){{edge->nodes[0], edge->nodes[1]}, .source = edge->sides[0]},
                       size_of(&cloth->sheet, edge->nodes));
    free(wanted);
    return finish(struts, &threads, listed, cloth, &(struct strips){0});
}

// An end is 2·edge + k, for the edge's node k.
struct node_ends {
    uint32_t count, ends[MOST_LINKS];
};

struct cord_maker {
    const struct sheet *sheet;
    struct node_ends *at_node;
    uint32_t *onward; // by end: the end at the same node by which a run goes on, or NO_INDEX
    bool *taken;      // by edge
    struct thread_draft threads;
    uint32_t runs, links, share; // runs so far, the links in each cord, and how many lengths there are
};

// From the end's node to the other.
static point span_from(const struct sheet *sheet, uint32_t end) {
    const uint32_t *nodes = sheet->mesh.edges[end / 2].nodes;
    return sheet_span(sheet, nodes[end % 2], nodes[1 - end % 2]);
}

// Pairs the links at a node, the straightest first.
static void pair_ends(struct cord_maker *maker, const struct node_ends *node) {
    point directions[MOST_LINKS];
    for (uint32_t k = 0; k < node->count; k++)
        directions[k] = point_unit(span_from(maker->sheet, node->ends[k]));
    for (;;) {
        uint32_t pair[2] = {NO_INDEX, NO_INDEX};
        float best = STRAIGHT;
        for (uint32_t i = 0; i < node->count; i++)
            for (uint32_t j = 0; j < i && maker->onward[node->ends[i]] == NO_INDEX; j++)
                if (maker->onward[node->ends[j]] == NO_INDEX &&
                    -point_dot(directions[i], directions[j]) > best) {
                    best = -point_dot(directions[i], directions[j]);
                    pair[0] = node->ends[i];
                    pair[1] = node->ends[j];
                }
        if (pair[0] == NO_INDEX)
            return;
        maker->onward[pair[0]] = pair[1];
        maker->onward[pair[1]] = pair[0];
    }
}

// Turns a heading, in the cloth laid flat, as a run turns from one link to the next within the cloth.
static point turn_heading(const struct sheet *sheet, point heading, uint32_t arrival, uint32_t departure) {
    const point normal = point_unit(sheet_normal(sheet, sheet->mesh.edges[arrival / 2].sides[0] / 3));
    const point before = point_unit(-span_from(sheet, arrival)), after = span_from(sheet, departure);
    const point turn =
        point_unit((point){point_dot(before, after), point_dot(point_cross(before, after), normal)});
    return (point){heading[0] * turn[0] - heading[1] * turn[1], heading[0] * turn[1] + heading[1] * turn[0]};
}

// A cord is as long as its ends are apart in the cloth laid flat.
static bool follow_run(struct cord_maker *maker, uint32_t end) {
    const struct edge *edges = maker->sheet->mesh.edges;
    uint32_t start = edges[end / 2].nodes[end % 2], spanned = 0,
             wanted = 1 + maker->runs++ * STAGGER % maker->links;
    point heading = {1}, way = {0};
    float geometry = 0;
    while (end != NO_INDEX && !maker->taken[end / 2]) {
        const struct thread_size link = size_of(maker->sheet, edges[end / 2].nodes);
        const uint32_t node = edges[end / 2].nodes[1 - end % 2], next = maker->onward[end ^ 1];
        maker->taken[end / 2] = true;
        way += heading * link.length;
        geometry += link.geometry * (float)maker->share;
        if (++spanned == wanted || next == NO_INDEX) {
            if (node != start && !add_thread(&maker->threads, (struct element){.nodes = {start, node}},
                                             (struct thread_size){point_length(way), geometry}))
                return false;
            start = node;
            way = (point){0};
            geometry = 0;
            spanned = 0;
            wanted = maker->links;
        }
        heading = next == NO_INDEX ? heading : turn_heading(maker->sheet, heading, end ^ 1, next);
        end = next;
    }
    return true;
}

// Runs are followed from their ends first, and what is then left is in loops.
static bool follow_runs(struct cord_maker *maker) {
    const struct mesh *mesh = &maker->sheet->mesh;
    memset(maker->taken, 0, mesh->edge_count * sizeof *maker->taken);
    for (int in_loops = 0; in_loops < 2; in_loops++)
        for (const struct node_ends *node = maker->at_node; node < maker->at_node + mesh->node_count; node++)
            for (const uint32_t *end = node->ends; end < node->ends + node->count; end++)
                if (!maker->taken[*end / 2] && (in_loops || maker->onward[*end] == NO_INDEX) &&
                    !follow_run(maker, *end))
                    return false;
    return true;
}

static bool find_runs(struct cord_maker *maker, const struct elements *links) {
    const struct mesh *mesh = &maker->sheet->mesh;
    if (!NEW(maker->at_node, mesh->node_count) || !NEW(maker->onward, 2 * mesh->edge_count) ||
        !NEW(maker->taken, mesh->edge_count))
        return false;
    memset(maker->onward, 0xff, 2 * (size_t)mesh->edge_count * sizeof *maker->onward);
    for (const uint32_t *side = links->sources; side < links->sources + elements_slot_count(links); side++)
        for (uint32_t k = 0; k < 2 && *side != NO_INDEX; k++) {
            const uint32_t edge = mesh->triangle_edges[*side / 3][*side % 3];
            struct node_ends *node = &maker->at_node[mesh->edges[edge].nodes[k]];
            if (node->count < MOST_LINKS)
                node->ends[node->count++] = 2 * edge + k;
        }
    for (uint32_t node = 0; node < mesh->node_count; node++)
        pair_ends(maker, &maker->at_node[node]);
    return true;
}

static uint32_t count_of(const uint32_t *lengths) {
    uint32_t count = 0;
    while (lengths[count])
        count++;
    return count;
}

bool cords_create(struct elements *cords, const struct elements *links, const uint32_t *lengths,
                  const struct cloth *cloth) {
    struct cord_maker maker = {.sheet = &cloth->sheet, .share = count_of(lengths)};
    bool listed = find_runs(&maker, links);
    for (; listed && *lengths; lengths++) {
        maker.links = *lengths;
        listed = follow_runs(&maker);
    }
    free(maker.at_node);
    free(maker.onward);
    free(maker.taken);
    return finish(cords, &maker.threads, listed, cloth, &(struct strips){0});
}

// A cord over `links` of a grid, each `stride` nodes long. `share` cords carry its load side by side.
static bool add_straight(struct thread_draft *threads, const struct sheet *sheet, uint32_t first,
                         uint32_t stride, uint32_t links, uint32_t share) {
    const uint32_t last = first + links * stride, middle = first + links / 2 * stride;
    const struct thread_size link = size_of(sheet, (uint32_t[]){middle, middle + stride});
    return add_thread(threads, (struct element){.nodes = {first, last}},
                      (struct thread_size){point_length(sheet_span(sheet, first, last)),
                                           link.geometry * (float)(links * share)});
}

// Every strip has the same stops, two at least. A long cord hops an odd number of them, and so ends in
// another rank than its own; as many runs of such cords then lie side by side, for the cost of one.
static bool cord_rows(struct thread_draft *threads, const struct sheet *sheet, const struct strips *strips,
                      uint32_t links, uint32_t share) {
    const uint32_t width = strips->width, stops = (uint32_t)fmax(2, round((double)width / links));
    const uint32_t hop = stops > 2 ? 1 : links / width * 2 + 1;
    for (uint32_t row = 0; row < strips->rows; row++)
        for (uint32_t stop = 0, offset = row * STAGGER % (width / stops);; stop++) {
            const uint32_t from = stop * width / stops + offset, to = (stop + hop) * width / stops + offset;
            if (to >= strips->columns)
                break;
            if (!add_straight(threads, sheet, row * strips->columns + from, 1, to - from, share * hop))
                return false;
        }
    return true;
}

static bool cord_columns(struct thread_draft *threads, const struct sheet *sheet, const struct strips *strips,
                         uint32_t links, uint32_t share) {
    for (uint32_t column = 0; column < strips->columns; column++) {
        const uint32_t offset = column % strips->width * STAGGER % links;
        for (uint32_t from = 0, to = offset ? offset : links; from + 1 < strips->rows;
             from = to, to += links) {
            const uint32_t spanned = (to < strips->rows ? to : strips->rows - 1) - from;
            if (!add_straight(threads, sheet, from * strips->columns + column, strips->columns, spanned,
                              share))
                return false;
        }
    }
    return true;
}

bool grid_cords_create(struct elements *cords, bool along_rows, const uint32_t *lengths,
                       const struct cloth *cloth, const struct strips *strips) {
    struct thread_draft threads = {0};
    bool listed = true;
    for (const uint32_t *links = lengths; listed && *links; links++)
        listed = (along_rows ? cord_rows : cord_columns)(&threads, &cloth->sheet, strips, *links,
                                                         count_of(lengths));
    return finish(cords, &threads, listed, cloth, strips);
}
