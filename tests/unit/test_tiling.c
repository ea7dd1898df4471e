// The order of a sweep over a garment's triangles, and its layout for threads.
#include "daemon/cloth/constraints/tiling.h"
#include "daemon/geometry/patches.h"
#include "kernels/lanes.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

enum {
    ROUND = 80,
    RINGS = 50,
    NODES = ROUND * RINGS,
    TRIANGLES = 2 * ROUND * (RINGS - 1),
    PATCHES = 16,
    GAP = 2 * MAX_LANES
};

static struct constraint constraints[TRIANGLES];
static const struct constraint_graph graph = {constraints, TRIANGLES, 3, NODES};
static struct pass_table table;
static uint32_t slots[TRIANGLES];

static uint16_t patch_of(uint32_t node) {
    uint16_t patch = 0;
    while (node >= patches_start(NODES, PATCHES, patch + 1))
        patch++;
    return patch;
}

// A skirt, with random diagonals and uneven rings.
static void set_up(void) {
    static double vertices[NODES][3];
    static uint32_t triangles[TRIANGLES][3];
    for (uint32_t node = 0; node < NODES; node++) {
        const uint32_t ring = node / ROUND, next = node - node % ROUND + (node + 1) % ROUND;
        const double angle = 2 * M_PI * (node + random_between(-0.25, 0.25)) / ROUND,
                     radius = 0.15 + 0.004 * ring;
        memcpy(vertices[node],
               (double[]){radius * cos(angle), -0.02 * (ring + random_between(-0.25, 0.25)),
                          radius * sin(angle)},
               sizeof *vertices);
        const uint32_t quad[4] = {node, next, next + ROUND, node + ROUND}, first = random_below(2);
        for (uint32_t k = 0; k < 6 && ring + 1 < RINGS; k++)
            triangles[2 * node + k / 3][k % 3] = quad[(first + 2 * (k / 3) + k % 3) % 4];
    }
    struct mesh mesh;
    ck_assert(mesh_repair(&mesh, vertices, NODES, triangles, TRIANGLES));
    ck_assert(mesh.triangle_count == TRIANGLES &&
              patches_count(mesh.node_count, LEAST_PATCH_NODES) == PATCHES);
    for (uint32_t k = 0; k < TRIANGLES; k++) {
        const uint32_t *nodes = mesh.triangles[k];
        constraints[k] = (struct constraint){{nodes[0], nodes[1], nodes[2]},
                                             {patch_of(MIN(nodes[0], MIN(nodes[1], nodes[2]))),
                                              patch_of(MAX(nodes[0], MAX(nodes[1], nodes[2])))},
                                             k};
    }
    mesh_release(&mesh);
}

static void tear_down(void) {
    pass_table_release(&table);
}

static void lay_out(uint32_t tile_count) {
    ck_assert(
        tiling_lay_out(&(struct tiling){tile_count, PATCHES / tile_count, GAP, 1}, &graph, &table, slots));
}

struct place {
    uint32_t tile, pass, phase;
};

static struct place place_of(uint32_t constraint) {
    struct place place = {0};
    while (slots[constraint] >= pass_table_tile_end(&table, place.tile))
        place.tile++;
    ck_assert_uint_ge(slots[constraint], *pass_table_bounds(&table, place.tile));
    while (slots[constraint] >= pass_table_bounds(&table, place.tile)[place.pass + 1])
        place.pass++;
    while (place.pass >= table.first[place.phase + 1])
        place.phase++;
    return place;
}

START_TEST(each_node_meets_its_constraints_in_one_order_and_on_one_thread_between_barriers) {
    const uint32_t tile_count = 1U << _i;
    lay_out(tile_count);
    static struct place last[NODES];
    static bool is_met[NODES];
    memset(is_met, 0, sizeof is_met);
    uint32_t *order = colouring_order(&graph);
    for (uint32_t k = 0; k < TRIANGLES; k++) {
        const struct place place = place_of(order[k]);
        ck_assert(place.phase != JUNCTION_PHASE || place.tile == 0);
        for (int corner = 0; corner < 3; corner++) {
            const uint32_t node = constraints[order[k]].nodes[corner];
            ck_assert(place.phase != INNER_PHASE || place.tile == patch_of(node) * tile_count / PATCHES);
            ck_assert(!is_met[node] || place.pass > last[node].pass);
            ck_assert(!is_met[node] || place.phase > last[node].phase || place.tile == last[node].tile);
            last[node] = place;
            is_met[node] = true;
        }
    }
    free(order);
}
END_TEST

START_TEST(one_tile_has_few_passes_and_no_phase_but_the_first) {
    lay_out(1);
    ck_assert_uint_eq(table.first[BORDER_PHASE], pass_table_count(&table));
    ck_assert_uint_le(pass_table_count(&table),
                      16); // up to 8 triangles meet at a node, so no order has under half of that
}
END_TEST

// The busiest thread of each phase holds the others up. With even shares and no padding it would have a
// sixteenth.
START_TEST(sixteen_threads_all_have_work_and_none_has_an_eighth_of_it) {
    lay_out(PATCHES);
    uint32_t loads[SWEEP_PHASES][PATCHES] = {0}, critical_path = 0;
    for (uint32_t k = 0; k < TRIANGLES; k++)
        loads[place_of(k).phase][place_of(k).tile]++;
    for (int phase = 0; phase < SWEEP_PHASES; phase++) {
        uint32_t busiest = 0;
        for (int tile = 0; tile < PATCHES; tile++)
            busiest = MAX(busiest, loads[phase][tile]);
        critical_path += busiest;
    }
    for (int tile = 0; tile < PATCHES; tile++)
        ck_assert_uint_gt(loads[INNER_PHASE][tile], TRIANGLES / PATCHES / 2);
    ck_assert_uint_lt(critical_path, TRIANGLES / 8);
}
END_TEST

START_TEST(a_fan_in_each_patch_takes_no_more_slots_than_it_would_in_one_tile) {
    enum { SPOKES = 200 };
    for (uint32_t k = 0; k < PATCHES * SPOKES; k++) {
        const uint16_t patch = k / SPOKES;
        const uint32_t hub = patches_start(NODES, PATCHES, patch), rim = hub + 1 + k % SPOKES;
        constraints[k] = (struct constraint){{hub, rim, rim + 1}, {patch, patch}, k};
    }
    const struct constraint_graph fans = {constraints, PATCHES * SPOKES, 3, NODES};
    ck_assert(tiling_lay_out(&(struct tiling){PATCHES, 1, GAP, 1}, &fans, &table, slots));
    ck_assert_uint_eq(pass_table_tile_end(&table, table.tile_count - 1), fans.count);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(
        tests, each_node_meets_its_constraints_in_one_order_and_on_one_thread_between_barriers, 0, 5);
    tcase_add_test(tests, a_fan_in_each_patch_takes_no_more_slots_than_it_would_in_one_tile);
    tcase_add_test(tests, one_tile_has_few_passes_and_no_phase_but_the_first);
    tcase_add_test(tests, sixteen_threads_all_have_work_and_none_has_an_eighth_of_it);
}
