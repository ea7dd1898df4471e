#include "daemon/cloth/xpbd/cords.h"

#include "daemon/cloth/xpbd/thread_draft.h"

#include <string.h>

#define STRAIGHT 0.8f     // the cosine of the sharpest turn that a run of links may take
enum { MOST_LINKS = 12 }; // at one node; a hub has more, and no run goes through those

enum { STAGGER = 3 }; // links between the places where neighbouring runs are cut

bool struts_create(struct elements *struts, const struct elements *triangles, const struct cloth *cloth) {
    const struct mesh *mesh = &cloth->sheet.mesh;
    struct thread_draft threads = {0};
    bool *wanted;
    bool listed = NEW(wanted, mesh->edge_count);
    for (uint32_t slot = 0; listed && slot < elements_slot_count(triangles); slot++)
        for (int k = 0; k < 3 && triangles->sources[slot] != NO_INDEX; k++)
            wanted[mesh->triangle_edges[triangles->sources[slot]][k]] = true;
    // In the order of the cloth's tree, so that a block's struts lie close together, and are taut together.
    for (uint32_t k = 0; listed && k < mesh->edge_count; k++) {
        const struct edge *edge = &mesh->edges[cloth->body.edges[k]];
        listed = !wanted[cloth->body.edges[k]] ||
                 thread_draft_add(
                     &threads, (struct element){{edge->nodes[0], edge->nodes[1]}, .source = edge->sides[0]},
                     link_size(&cloth->sheet, edge->nodes));
    }
    free(wanted);
    return thread_draft_finish(struts, &threads, listed, cloth, &(struct strips){0});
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
static void pair_ends(const struct cord_maker *maker, const struct node_ends *node) {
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
        const struct thread_size link = link_size(maker->sheet, edges[end / 2].nodes);
        const uint32_t node = edges[end / 2].nodes[1 - end % 2], next = maker->onward[end ^ 1];
        maker->taken[end / 2] = true;
        way += heading * link.length;
        geometry += link.geometry * (float)maker->share;
        if (++spanned == wanted || next == NO_INDEX) {
            if (node != start && !thread_draft_add(&maker->threads, (struct element){.nodes = {start, node}},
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

bool cords_create(struct elements *cords, const struct elements *links, const uint32_t *lengths,
                  const struct cloth *cloth) {
    struct cord_maker maker = {.sheet = &cloth->sheet, .share = cord_length_count(lengths)};
    bool listed = find_runs(&maker, links);
    for (; listed && *lengths; lengths++) {
        maker.links = *lengths;
        listed = follow_runs(&maker);
    }
    free(maker.at_node);
    free(maker.onward);
    free(maker.taken);
    return thread_draft_finish(cords, &maker.threads, listed, cloth, &(struct strips){0});
}
