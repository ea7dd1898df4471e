// The BVH: what its leaves own, its bounds, and its queries against brute force.
#include "daemon/geometry/bvh.h"
#include "tests/unit/exact.h"
#include "tests/unit/unit.h"

#include <float.h>
#include <string.h>

enum {
    MOST_VERTICES = 5000,
    MOST_TRIANGLES = 10000,
    MOST_LEAVES = MOST_TRIANGLES / MAX_LANES,
    QUERIES = 100
};

// For coordinates up to 1: a few roundings of their differences.
#define ROUNDING (8 * FLT_EPSILON)

static struct given {
    double vertices[MOST_VERTICES][3];
    uint32_t triangles[MOST_TRIANGLES][3], vertex_count, triangle_count;
} given;

static struct mesh mesh;
static struct bvh bvh;
static point places[2][MOST_VERTICES]; // by time and node

static void set_up(void) {
    given.vertex_count = given.triangle_count = 0;
    mesh = (struct mesh){0};
    random_state = 1;
}

static void tear_down(void) {
    bvh_release(&bvh);
    mesh_release(&mesh);
}

static uint32_t add_vertex(exact place) {
    place = exact_rounded(place);
    memcpy(given.vertices[given.vertex_count], (double[]){place.x, place.y, place.z}, sizeof *given.vertices);
    return given.vertex_count++;
}

static void add_triangle(uint32_t a, uint32_t b, uint32_t c) {
    memcpy(given.triangles[given.triangle_count++], (uint32_t[]){a, b, c}, sizeof *given.triangles);
}

// Round the z axis, and facing outward.
static void add_torus(exact centre, uint32_t rings, uint32_t sides) {
    const uint32_t first = given.vertex_count, count = rings * sides;
    for (uint32_t ring = 0; ring < rings; ring++)
        for (uint32_t side = 0; side < sides; side++) {
            const double around = 2 * M_PI * ring / rings, across = 2 * M_PI * side / sides,
                         radius = 0.5 + 0.3 * cos(across);
            add_vertex(
                exact_add(centre, (exact){radius * cos(around), radius * sin(around), 0.3 * sin(across)}, 1));
            const uint32_t here = ring * sides + side, beside = ring * sides + (side + 1) % sides;
            add_triangle(first + here, first + (here + sides) % count, first + (beside + sides) % count);
            add_triangle(first + here, first + (beside + sides) % count, first + beside);
        }
}

static void repair(void) {
    ck_assert(mesh_repair(&mesh, given.vertices, given.vertex_count, given.triangles, given.triangle_count));
}

static void repair_solid(void) {
    ck_assert(mesh_repair_collider(&mesh, given.vertices, given.vertex_count, given.triangles,
                                   given.triangle_count));
    ck_assert(mesh.closed);
}

static void make_crumpled_grid(uint32_t columns, uint32_t rows) {
    for (uint32_t row = 0; row < rows; row++)
        for (uint32_t column = 0; column < columns; column++)
            add_vertex(exact_add((exact){1.8 * column / columns - 0.9, 0, 1.8 * row / rows - 0.9},
                                 random_point(0.05), 1));
    ck_assert(mesh_grid(&mesh, columns, rows));
}

static void make_one_full_leaf(void) {
    make_crumpled_grid(9, 2);
}

static void make_one_full_node(void) {
    make_crumpled_grid(17, 9);
}

static void make_three_levels(void) {
    make_crumpled_grid(61, 47);
}

static void make_all_at_one_point(void) {
    make_crumpled_grid(20, 15);
    for (uint32_t vertex = 1; vertex < given.vertex_count; vertex++)
        memcpy(given.vertices[vertex], given.vertices[0], sizeof *given.vertices);
}

static void make_soup(uint32_t triangles, uint32_t loose_vertices) {
    for (uint32_t k = 0; k < 3 * triangles + loose_vertices; k++)
        add_vertex(random_point(1));
    for (uint32_t k = 0; k < triangles; k++)
        add_triangle(3 * k, 3 * k + 1, 3 * k + 2);
    repair();
}

static void make_one_triangle(void) {
    make_soup(1, 0);
}

static void make_one_more_than_a_node_holds(void) {
    make_soup(MAX_LANES * MAX_LANES + 1, 0);
}

static void make_loose_nodes(void) {
    make_soup(20, 40);
}

// All the pages share the edge from vertex 0 to vertex 1.
static void make_book(void) {
    for (uint32_t k = 0; k < 200; k++)
        if (add_vertex(random_point(1)) >= 2)
            add_triangle(0, 1, k);
    repair();
}

static void make_torus(void) {
    add_torus((exact){0, 0, 0}, 40, 17);
    repair_solid();
}

static void (*const meshes[])(void) = {
    make_one_triangle, make_one_full_leaf,    make_one_full_node, make_one_more_than_a_node_holds,
    make_three_levels, make_all_at_one_point, make_loose_nodes,   make_book,
    make_torus};

enum { MESHES = sizeof meshes / sizeof *meshes };

// The nodes drift together, and each a little on its own.
static void build(bool with_loose_nodes) {
    static double positions[MOST_VERTICES][3];
    const exact drift = random_point(0.5);
    for (uint32_t node = 0; node < mesh.node_count; node++) {
        memcpy(positions[node], given.vertices[mesh.vertex_of_node[node]], sizeof *positions);
        const exact move = exact_add(drift, random_point(0.03), 1);
        places[0][node] = point_of(positions[node]);
        places[1][node] = places[0][node] + point_of((double[]){move.x, move.y, move.z});
    }
    ck_assert(bvh_create(&bvh, &mesh, positions, with_loose_nodes));
    ck_assert(bvh_fit(&bvh, places[0], places[1]));
}

static bool owns(uint32_t place, int feature) {
    return bvh.leaves[place / MAX_LANES].owns[feature] >> place % MAX_LANES & 1;
}

static uint32_t node_at(uint32_t place, int corner) {
    return bvh.leaves[place / MAX_LANES].corners[corner % 3][place % MAX_LANES];
}

static uint32_t place_count(void) {
    return bvh.view.leaf_count * MAX_LANES;
}

static void get_corners(uint32_t triangle, exact corners[3]) {
    for (int k = 0; k < 3; k++) {
        const point at = places[0][mesh.triangles[triangle][k]];
        corners[k] = (exact){at[0], at[1], at[2]};
    }
}

// The corner of a triangle that is not on the edge.
static uint32_t far_corner(uint32_t triangle, const struct edge *edge) {
    const uint32_t *nodes = mesh.triangles[triangle];
    return nodes[0] + nodes[1] + nodes[2] - edge->nodes[0] - edge->nodes[1];
}

static void check_edge(uint32_t place, int k, const struct edge *edge) {
    const uint32_t from = node_at(place, k + 1), to = node_at(place, k + 2);
    const uint32_t wing = bvh.leaves[place / MAX_LANES].wings[k][place % MAX_LANES];
    ck_assert((from == edge->nodes[0] && to == edge->nodes[1]) ||
              (from == edge->nodes[1] && to == edge->nodes[0]));
    if (edge->sides[1] == NO_INDEX)
        ck_assert(wing == from || wing == to);
    else
        ck_assert_uint_eq(wing,
                          far_corner(edge->sides[0] / 3 + edge->sides[1] / 3 - bvh.triangles[place], edge));
}

START_TEST(every_triangle_edge_and_vertex_is_owned_exactly_once) {
    const bool with_loose_nodes = _i % 2;
    meshes[_i / 2]();
    build(with_loose_nodes);
    uint8_t faces[MOST_TRIANGLES] = {0}, edges[3 * MOST_TRIANGLES] = {0}, vertices[MOST_VERTICES] = {0};
    for (uint32_t place = 0; place < place_count(); place++) {
        const bool is_face = owns(place, FACE_FEATURE);
        const uint32_t triangle = bvh.triangles[place];
        for (int k = 0; k < 3; k++) {
            ck_assert_uint_lt(node_at(place, k), mesh.node_count);
            vertices[node_at(place, k)] += owns(place, FIRST_VERTEX + k);
            ck_assert(is_face || !owns(place, FIRST_EDGE + k));
            if (!is_face)
                continue;
            ck_assert_uint_eq(node_at(place, k), mesh.triangles[triangle][k]);
            check_edge(place, k, &mesh.edges[mesh.triangle_edges[triangle][k]]);
            edges[mesh.triangle_edges[triangle][k]] += owns(place, FIRST_EDGE + k);
        }
        if (is_face)
            faces[triangle]++;
    }
    bool is_used[MOST_VERTICES] = {0};
    for (uint32_t triangle = 0; triangle < mesh.triangle_count; triangle++) {
        ck_assert_uint_eq(faces[triangle], 1);
        for (int k = 0; k < 3; k++)
            is_used[mesh.triangles[triangle][k]] = true;
    }
    for (uint32_t edge = 0; edge < mesh.edge_count; edge++)
        ck_assert_uint_eq(edges[edge], 1);
    for (uint32_t node = 0; node < mesh.node_count; node++)
        ck_assert_uint_eq(vertices[node], is_used[node] || with_loose_nodes);
}
END_TEST

static bool share_a_node(uint32_t leaf, uint32_t other) {
    for (int ours = 0; ours < 3 * MAX_LANES; ours++)
        for (int theirs = 0; theirs < 3 * MAX_LANES; theirs++)
            if (node_at(leaf * MAX_LANES + ours / 3, ours) == node_at(other * MAX_LANES + theirs / 3, theirs))
                return true;
    return false;
}

START_TEST(the_neighbours_of_a_leaf_are_those_that_share_a_vertex_with_it) {
    make_torus();
    build(false);
    for (uint32_t leaf = 0; leaf < bvh.view.leaf_count; leaf++) {
        uint8_t listed[MOST_LEAVES] = {0};
        for (uint32_t k = 0; k < bvh.leaves[leaf].neighbour_count; k++)
            listed[bvh.leaves[leaf].neighbours[k]]++;
        for (uint32_t other = 0; other < bvh.view.leaf_count; other++)
            ck_assert_uint_eq(listed[other], other != leaf && share_a_node(leaf, other));
    }
}
END_TEST

// Round the corners of all the triangles in a run of leaves.
static struct moving_aabb bounds_of_leaves(uint32_t first, uint32_t count) {
    struct moving_aabb box = aabb_around((float[]){0, 0, 0}, -INFINITY);
    for (uint32_t place = first * MAX_LANES; place < (first + count) * MAX_LANES && place < place_count();
         place++)
        for (int time = 0; time < 2; time++)
            for (int axis = 0; axis < 3; axis++)
                for (int k = 0; k < 3; k++) {
                    box.low[time][axis] = fminf(box.low[time][axis], places[time][node_at(place, k)][axis]);
                    box.high[time][axis] = fmaxf(box.high[time][axis], places[time][node_at(place, k)][axis]);
                }
    return box;
}

START_TEST(bounds_are_the_least_that_contain_all_below_them) {
    meshes[_i]();
    build(true);
    uint32_t span = 1; // the leaves under one child
    for (uint32_t level = 0; level < bvh.view.level_count; level++, span *= MAX_LANES)
        for (uint32_t child = 0; child * span < bvh.view.leaf_count; child++) {
            const struct moving_aabb found = bvh_bounds(&bvh.view, level, child),
                                     expected = bounds_of_leaves(child * span, span);
            for (int time = 0; time < 2; time++)
                for (int axis = 0; axis < 3; axis++) {
                    ck_assert_float_eq(found.low[time][axis], expected.low[time][axis]);
                    ck_assert_float_eq(found.high[time][axis], expected.high[time][axis]);
                }
        }
    ck_assert(span >= bvh.view.leaf_count && bvh_level_size(&bvh.view, bvh.view.level_count - 1) == 1);
}
END_TEST

START_TEST(a_path_that_starts_late_is_extended_back_and_has_its_margin) {
    make_one_triangle();
    build(false);
    for (int node = 0; node < 3; node++) {
        places[0][node] = (point){1, (float)node, 0};
        places[1][node] = (point){4, (float)node, 0};
    }
    bvh_fit_leaf(&bvh.view, 0, (const struct quad *)places[0], (const struct quad *)places[1], 0.25f, 0.5f);
    const struct moving_aabb box = bvh_bounds(&bvh.view, 0, 0);
    ck_assert_float_eq_tol(box.low[0][0], -0.5f, ROUNDING);
    ck_assert_float_eq_tol(box.high[0][0], 0.5f, ROUNDING);
    ck_assert(box.low[1][0] == 3.5f && box.high[1][0] == 4.5f && box.low[1][1] == -0.5f &&
              box.high[1][1] == 2.5f);
}
END_TEST

static bool are_apart(const struct moving_aabb *a, const struct moving_aabb *b, int first, int last) {
    for (int axis = 0; axis < 3; axis++)
        if ((a->low[first][axis] > b->high[first][axis] && a->low[last][axis] > b->high[last][axis]) ||
            (b->low[first][axis] > a->high[first][axis] && b->low[last][axis] > a->high[last][axis]))
            return true;
    return false;
}

// At one time it is round a node, and may have no size, so that it only just meets that node's leaves.
static struct moving_aabb random_box(int time_at_node) {
    const point at_node = places[time_at_node][random_below(mesh.node_count)];
    const float radius = random_below(4) ? (float)random_between(0, 0.3) : 0;
    struct moving_aabb box;
    for (int time = 0; time < 2; time++)
        for (int axis = 0; axis < 3; axis++) {
            const float centre = time == time_at_node ? at_node[axis] : (float)random_between(-1, 1);
            box.low[time][axis] = centre - radius;
            box.high[time][axis] = centre + radius;
        }
    return box;
}

START_TEST(a_walk_visits_once_each_leaf_that_brute_force_finds_and_no_other) {
    meshes[_i]();
    build(true);
    static struct moving_aabb bounds[MOST_LEAVES];
    for (uint32_t leaf = 0; leaf < bvh.view.leaf_count; leaf++)
        bounds[leaf] = bounds_of_leaves(leaf, 1);
    for (int query = 0; query < 3 * QUERIES; query++) {
        const int first = query % 3 == 2, last = query % 3 > 0;
        const struct moving_aabb box = random_box(query % 2);
        uint8_t visits[MOST_LEAVES] = {0}, expected[MOST_LEAVES] = {0};
        for (uint32_t leaf = 0; leaf < bvh.view.leaf_count; leaf++)
            expected[leaf] = !are_apart(&box, &bounds[leaf], first, last);
        struct bvh_walk walk;
        bvh_begin(&walk, &bvh.view, &box, first, last);
        for (uint32_t leaf; bvh_next(&walk, &leaf);)
            visits[leaf]++;
        ck_assert_msg(memcmp(visits, expected, sizeof visits) == 0, "query %d", query);
    }
}
END_TEST

static double distance_to_face(exact place, uint32_t triangle) {
    exact corners[3];
    get_corners(triangle, corners);
    return distance_to_triangle(place, corners);
}

static double distance_to_faces(exact place, uint32_t count) {
    double least = INFINITY;
    for (uint32_t triangle = 0; triangle < count; triangle++)
        least = fmin(least, distance_to_face(place, triangle));
    return least;
}

static struct nearest_face nearest_to(exact place, float radius) {
    return bvh_nearest_face(&bvh.view, (float[]){(float)place.x, (float)place.y, (float)place.z}, radius);
}

static int32_t winding_round(exact place) {
    return bvh_winding_number(&bvh.view, (float[]){(float)place.x, (float)place.y, (float)place.z});
}

START_TEST(the_nearest_face_is_found_from_any_first_radius) {
    meshes[_i]();
    build(true);
    for (int query = 0; query < QUERIES; query++) {
        const exact place = random_point(1);
        const struct nearest_face nearest = nearest_to(place, powf(10, (float)(query % 8 - 6)));
        const double expected = distance_to_faces(place, mesh.triangle_count);
        ck_assert(owns(nearest.face, FACE_FEATURE));
        const uint32_t triangle = bvh.triangles[nearest.face];
        const exact apart = {nearest.apart[0], nearest.apart[1], nearest.apart[2]};
        ck_assert_double_eq_tol(nearest.distance, expected, ROUNDING);
        ck_assert_double_eq_tol(exact_length(apart), expected, ROUNDING);
        ck_assert_double_lt(distance_to_face(exact_add(place, apart, -1), triangle), ROUNDING);
    }
}
END_TEST

static int32_t winding_by_solid_angles(exact place) {
    double sum = 0;
    for (uint32_t triangle = 0; triangle < mesh.triangle_count; triangle++) {
        exact corners[3];
        get_corners(triangle, corners);
        sum += solid_angle(place, corners);
    }
    return (int32_t)lround(sum / (4 * M_PI));
}

// Every other ray goes exactly through a vertex.
START_TEST(the_winding_number_of_overlapping_solids_is_their_solid_angle) {
    random_state = (uint64_t)_i;
    add_torus((exact){0, 0, 0}, 12 + random_below(20), 8);
    add_torus(random_point(0.2), 21, 3 + random_below(10));
    repair_solid();
    build(false);
    int counts[3] = {0};
    for (int query = 0; query < 5 * QUERIES; query++) {
        exact place = random_point(0.8);
        if (query % 2) {
            const point vertex = places[0][random_below(mesh.node_count)];
            place = (exact){place.x, vertex[1], vertex[2]};
        }
        if (distance_to_faces(place, mesh.triangle_count) < ROUNDING)
            continue;
        const int32_t expected = winding_by_solid_angles(place);
        ck_assert_int_eq(winding_round(place), expected);
        counts[expected]++;
    }
    ck_assert(counts[0] > 0 && counts[1] > 0 && counts[2] > 0);
}
END_TEST

// Two tetrahedra that share the face in the plane y = 0.
START_TEST(a_wall_between_solids_is_never_the_nearest_face) {
    static const exact corners[5] = {{-1, 0, -1}, {0, 0, 1}, {1, 0, -1}, {0, 1, 0}, {0, -1, 0}};
    for (int k = 0; k < 5; k++)
        add_vertex(corners[k]);
    for (uint32_t k = 0; k < 3; k++) {
        add_triangle(k, (k + 1) % 3, 3);
        add_triangle((k + 1) % 3, k, 4);
    }
    add_triangle(0, 1, 2);
    add_triangle(0, 2, 1);
    add_torus((exact){0, 0, 5}, 4, 4);
    repair_solid();
    ck_assert_uint_eq(mesh.two_sided_count, 2);
    build(false);
    const exact place = {0, 0.125, 0};
    const struct nearest_face nearest = nearest_to(place, 0.01f);
    ck_assert_double_eq_tol(nearest.distance, 0.875 / sqrt(6), ROUNDING);
    ck_assert_double_eq_tol(nearest.normal[1], 1 / sqrt(6), ROUNDING);
    ck_assert_int_eq(winding_round(place), 1);
}
END_TEST

START_TEST(a_mesh_with_no_triangles_has_no_face_and_no_inside) {
    const bool has_loose_nodes = _i;
    make_soup(0, has_loose_nodes ? 20 : 0);
    build(true);
    ck_assert_uint_eq(bvh.view.leaf_count, has_loose_nodes ? 2 : 0);
    const struct moving_aabb everywhere = aabb_around((float[]){0, 0, 0}, INFINITY);
    struct bvh_walk walk;
    bvh_begin(&walk, &bvh.view, &everywhere, 0, 1);
    uint32_t visits = 0;
    for (uint32_t leaf; bvh_next(&walk, &leaf);)
        visits++;
    ck_assert_uint_eq(visits, bvh.view.leaf_count);
    ck_assert_float_infinite(nearest_to((exact){0, 0, 0}, 1).distance);
    ck_assert_int_eq(winding_round((exact){0, 0, 0}), 0);
}
END_TEST

// A sphere, a capsule and a box. A box's edges join corners that differ along one axis.
START_TEST(the_core_of_a_shape_owns_each_corner_and_true_edge_once) {
    const uint32_t corner_count = (uint32_t[]){1, 2, 8}[_i];
    ck_assert(bvh_create_core(&bvh, corner_count));
    uint8_t vertices[8] = {0}, edges[8][8] = {0};
    for (uint32_t place = 0; place < place_count(); place++)
        for (int k = 0; k < 3; k++) {
            vertices[node_at(place, k)] += owns(place, FIRST_VERTEX + k);
            edges[node_at(place, k + 1)][node_at(place, k + 2)] += owns(place, FIRST_EDGE + k);
        }
    for (uint32_t a = 0; a < 8; a++) {
        ck_assert_uint_eq(vertices[a], a < corner_count);
        for (uint32_t b = 0; b <= a; b++)
            ck_assert_uint_eq(edges[a][b] + edges[b][a],
                              a < corner_count && (a - b == 1 || a - b == 2 || a - b == 4) && (a & b) == b);
        places[0][a] = (point){(float)(a & 1), (float)(a >> 1 & 1), (float)(a >> 2)};
    }
    ck_assert(bvh_fit(&bvh, places[0], places[0]));
    ck_assert_uint_eq(count_bits(bvh.leaves->owns[FACE_FEATURE]), corner_count == 8 ? 12 : 0);
    ck_assert_int_eq(winding_round((exact){0.5, 0.5, 0.5}), corner_count == 8);
    ck_assert_int_eq(winding_round((exact){-0.5, 0.5, 0.5}), 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, every_triangle_edge_and_vertex_is_owned_exactly_once, 0, 2 * MESHES);
    tcase_add_test(tests, the_neighbours_of_a_leaf_are_those_that_share_a_vertex_with_it);
    tcase_add_loop_test(tests, bounds_are_the_least_that_contain_all_below_them, 0, MESHES);
    tcase_add_test(tests, a_path_that_starts_late_is_extended_back_and_has_its_margin);
    tcase_add_loop_test(tests, a_walk_visits_once_each_leaf_that_brute_force_finds_and_no_other, 0, MESHES);
    tcase_add_loop_test(tests, the_nearest_face_is_found_from_any_first_radius, 0, MESHES);
    tcase_add_loop_test(tests, the_winding_number_of_overlapping_solids_is_their_solid_angle, 0, 8);
    tcase_add_test(tests, a_wall_between_solids_is_never_the_nearest_face);
    tcase_add_loop_test(tests, a_mesh_with_no_triangles_has_no_face_and_no_inside, 0, 2);
    tcase_add_loop_test(tests, the_core_of_a_shape_owns_each_corner_and_true_edge_once, 0, 3);
}
