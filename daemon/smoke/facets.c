#include "daemon/smoke/facets.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef uint32_t corners[3];

// Vertices are welded on a lattice, with this many steps to the mesh's largest coordinate.
#define LATTICE_STEPS 0x1p18
#define WELD_REACH 0.125 // steps; vertices this close differ by rounding, though they may be in two cells

// A mesh is closed if its edges pair up, which sums of their hashes tell.
struct edge_sums {
    uint64_t unpaired, unopposed;
};

static uint64_t scramble(uint64_t value) {
    value = (value ^ value >> 32) * 0x9e3779b97f4a7c15U;
    value = (value ^ value >> 29) * 0xd1b54a32d192ed03U;
    return value ^ value >> 32;
}

// The offset keeps it positive, and keeps round coordinates away from the lattice's planes.
static int64_t lattice_step(float coordinate, double steps_per_unit, double shift) {
    return (int64_t)(coordinate * steps_per_unit + shift + (16 * LATTICE_STEPS + 0.41));
}

// The key of the lattice cell that holds a position, once that is moved by `shift` steps along each axis.
static uint32_t place_key(const float position[3], double steps_per_unit, const double shift[3]) {
    uint64_t key = 0;
    for (int axis = 0; axis < 3; axis++)
        key = scramble(key + (uint64_t)lattice_step(position[axis], steps_per_unit, shift[axis]));
    return (uint32_t)key;
}

static double steps_per_unit_of(const struct mesh_def *mesh) {
    const float *positions = mesh->positions.data;
    float size = 1e-30f;
    for (size_t k = 0; k < 3 * (size_t)mesh->positions.rows; k++)
        size = fabsf(positions[k]) > size ? fabsf(positions[k]) : size;
    return LATTICE_STEPS / size;
}

// The node of a cell that is within reach of a position, or -1 if none has one yet.
static int32_t node_near(const struct cell_map *places, const float position[3], double steps_per_unit) {
    int straddled = 0; // a bit for each axis along which the reach spans two cells
    for (int axis = 0; axis < 3; axis++)
        straddled |= (lattice_step(position[axis], steps_per_unit, -WELD_REACH) !=
                      lattice_step(position[axis], steps_per_unit, WELD_REACH))
                     << axis;
    int32_t node = -1;
    for (int corner = 0; node < 0 && corner < 8; corner++) {
        if (corner & ~straddled)
            continue;
        double shift[3];
        for (int axis = 0; axis < 3; axis++)
            shift[axis] = corner >> axis & 1 ? WELD_REACH : -WELD_REACH;
        node = *cell_map_at(places, place_key(position, steps_per_unit, shift));
    }
    return node;
}

// Vertices in one cell always share a node, which is named by its first vertex.
static void weld(struct facets *facets, const struct mesh_def *mesh) {
    const float(*positions)[3] = mesh->positions.data;
    const double steps_per_unit = steps_per_unit_of(mesh);
    for (uint32_t vertex = 0; vertex < mesh->positions.rows; vertex++) {
        const int32_t near = node_near(&facets->places, positions[vertex], steps_per_unit);
        int32_t *node =
            cell_map_at(&facets->places, place_key(positions[vertex], steps_per_unit, (double[3]){0}));
        if (*node < 0)
            *node = near < 0 ? (int32_t)vertex : near;
        facets->node_keys.items[vertex] = scramble((uint64_t)*node + 1);
    }
}

static void add_edges(struct edge_sums *sums, const uint64_t keys[3]) {
    for (int k = 0; k < 3; k++) {
        const uint64_t from = keys[k], to = keys[(k + 1) % 3], edge = from == to ? 0 : scramble(from + to);
        sums->unpaired ^= edge;
        sums->unopposed += from < to ? edge : -edge;
    }
}

static enum closure closure_of(struct edge_sums sums) {
    return sums.unpaired ? CLOSURE_OPEN : sums.unopposed ? CLOSURE_MIXED : CLOSURE_ORIENTED;
}

// Whether no earlier triangle had these corners, in any order.
static bool is_new(struct facets *facets, const uint64_t keys[3]) {
    const uint64_t key = scramble(keys[0] + keys[1] + keys[2]) | 1;
    uint64_t *seen = facets->seen.items;
    uint32_t slot = (uint32_t)((key >> 32) * facets->seen.count >> 32);
    for (; seen[slot]; slot = slot + 1 < facets->seen.count ? slot + 1 : 0)
        if (seen[slot] == key)
            return false;
    seen[slot] = key;
    return true;
}

static void sift(struct facets *facets, const struct mesh_def *mesh) {
    const corners *given = mesh->triangles.data;
    corners *kept = facets->triangles.items;
    struct edge_sums of_given = {0}, of_kept = {0};
    uint32_t count = 0;
    for (uint32_t triangle = 0; triangle < mesh->triangles.rows; triangle++) {
        uint64_t keys[3];
        for (int k = 0; k < 3; k++)
            keys[k] = facets->node_keys.items[given[triangle][k]];
        add_edges(&of_given, keys);
        if (is_new(facets, keys)) {
            add_edges(&of_kept, keys);
            memcpy(kept[count++], given[triangle], sizeof *kept);
        }
    }
    // Solids that touch need both sides of the wall between them. A sheet with two sides is all doubles.
    const bool needs_doubles = of_kept.unpaired && !of_given.unpaired && 2 * count > mesh->triangles.rows;
    if (needs_doubles)
        memcpy(kept, given, mesh->triangles.rows * sizeof *kept);
    facets->triangles.count = needs_doubles ? mesh->triangles.rows : count;
    facets->closure = closure_of(needs_doubles ? of_given : of_kept);
}

size_t facets_footprint(const struct mesh_def *mesh) {
    return mesh->triangles.rows * (sizeof(corners) + 2 * sizeof(uint64_t)) +
           mesh->positions.rows * (sizeof(uint64_t) + 2 * sizeof(struct cell_entry));
}

bool facets_find(struct facets *facets, const struct mesh_def *mesh) {
    if (facets->positions_revision == mesh->positions.revision &&
        facets->triangles_revision == mesh->triangles.revision)
        return true;
    facets->seen.count = 2 * mesh->triangles.rows + 1;
    if (!batch_reserve(&facets->triangles, mesh->triangles.rows, sizeof(corners)) ||
        !batch_reserve(&facets->seen.batch, facets->seen.count, sizeof *facets->seen.items) ||
        !batch_reserve(&facets->node_keys.batch, mesh->positions.rows, sizeof *facets->node_keys.items) ||
        !cell_map_clear(&facets->places, mesh->positions.rows))
        return false;
    memset(facets->seen.items, 0, facets->seen.count * sizeof *facets->seen.items);
    weld(facets, mesh);
    sift(facets, mesh);
    facets->positions_revision = mesh->positions.revision;
    facets->triangles_revision = mesh->triangles.revision;
    return true;
}

void facets_free(struct facets *facets) {
    free(facets->triangles.items);
    free(facets->seen.items);
    free(facets->node_keys.items);
    free(facets->places.slots.items);
}
