// Welding and the test for a solid.
#include "daemon/geometry/mesh.h"
#include "daemon/geometry/weld.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

#include <math.h>
#include <string.h>

enum { SIDE = 3, MOST_FACES = 12 * SIDE * SIDE * SIDE + 12 };

// Each face has vertices of its own, as in an STL file.
static struct soup {
    float positions[3 * MOST_FACES][3];
    double vertices[3 * MOST_FACES][3]; // the same
    uint32_t triangles[MOST_FACES][3], count;
} soup;

static void set_up(void) {
    soup.count = 0;
}

static void place(uint32_t vertex, int axis, float coordinate) {
    soup.vertices[vertex][axis] = soup.positions[vertex][axis] = coordinate;
}

static void add_face(const float a[3], const float b[3], const float c[3]) {
    const float *corners[3] = {a, b, c};
    for (uint32_t k = 0; k < 3; k++) {
        soup.triangles[soup.count][k] = 3 * soup.count + k;
        for (int axis = 0; axis < 3; axis++)
            place(3 * soup.count + k, axis, corners[k][axis]);
    }
    soup.count++;
}

static void flip_face(uint32_t face) {
    SWAP(soup.triangles[face][1], soup.triangles[face][2]);
}

// A unit cube that faces outward. Opposite sides have the same diagonal, so neighbours share whole faces.
static void add_cube(float x, float y, float z) {
    for (int side = 0; side < 6; side++) {
        float corners[4][3];
        for (int k = 0; k < 4; k++) {
            memcpy(corners[k], (float[]){x, y, z}, sizeof *corners);
            corners[k][side / 2] += (float)(side % 2);
            corners[k][(side / 2 + 1) % 3] += (float)(k == 1 || k == 2);
            corners[k][(side / 2 + 2) % 3] += (float)(k >= 2);
        }
        for (int half = 0; half < 2; half++) {
            add_face(corners[0], corners[1 + half], corners[2 + half]);
            if (side % 2 == 0)
                flip_face(soup.count - 1);
        }
    }
}

static void add_two_sided_face(const float a[3], const float b[3], const float c[3]) {
    add_face(a, b, c);
    add_face(a, c, b);
}

// The generalised winding number: the faces' solid angle about a place, by Van Oosterom and Strackee's
// formula.
static long winding_number(const struct mesh *mesh, double x, double y, double z) {
    double angle = 0;
    for (uint32_t face = 0; face < mesh->triangle_count; face++) {
        point to[3];
        for (int k = 0; k < 3; k++)
            to[k] = point_unit(point_between((double[]){x, y, z},
                                             soup.vertices[mesh->vertex_of_node[mesh->triangles[face][k]]]));
        angle += 2 * atan2f(point_dot(to[0], point_cross(to[1], to[2])),
                            1 + point_dot(to[0], to[1]) + point_dot(to[1], to[2]) + point_dot(to[2], to[0]));
    }
    ck_assert_double_eq_tol(angle / (4 * M_PI), round(angle / (4 * M_PI)), 1e-3);
    return lround(angle / (4 * M_PI));
}

// Repairs the soup as a collider, which must be a solid to cloth just if it is one to smoke.
static struct mesh collider(enum closure expected) {
    struct weld weld = {0};
    ck_assert(weld_mesh(&weld, WELD_COLLIDER, soup.vertices, 3 * soup.count, soup.triangles, soup.count));
    ck_assert_int_eq(weld.closure, expected);
    weld_release(&weld);
    struct mesh mesh;
    ck_assert(mesh_repair_collider(&mesh, soup.vertices, 3 * soup.count, soup.triangles, soup.count));
    ck_assert_int_eq(mesh.closed, expected != CLOSURE_OPEN);
    ck_assert_uint_eq(mesh.triangle_count + mesh.repairs.doubled_faces + mesh.repairs.degenerate_faces,
                      soup.count);
    return mesh;
}

static void expect_collider(enum closure closure, uint32_t triangle_count, uint32_t two_sided_count) {
    struct mesh mesh = collider(closure);
    ck_assert_uint_eq(mesh.triangle_count, triangle_count);
    ck_assert_uint_eq(mesh.two_sided_count, two_sided_count);
    if (closure != CLOSURE_OPEN)
        ck_assert_int_eq(winding_number(&mesh, 0.5, 0.5, 0.5), 1);
    mesh_release(&mesh);
}

START_TEST(a_cube_is_solid_however_it_is_wound_until_it_has_a_hole) {
    add_cube(0, 0, 0);
    expect_collider(CLOSURE_ORIENTED, 12, 0);
    flip_face(0);
    expect_collider(CLOSURE_MIXED, 12, 0);
    soup.count--;
    expect_collider(CLOSURE_OPEN, 11, 0);
}
END_TEST

START_TEST(doubles_that_a_solid_does_not_need_are_dropped) {
    add_cube(0, 0, 0);
    add_cube(0, 0, 0);
    expect_collider(CLOSURE_ORIENTED, 12, 0);
    soup.count = 13;
    expect_collider(CLOSURE_ORIENTED, 12, 0);
}
END_TEST

START_TEST(a_two_sided_sheet_is_a_shell_and_stays_as_a_fin_on_a_solid) {
    add_two_sided_face((float[]){0, 0, 0}, (float[]){0, 1, 0}, (float[]){-1, 0, -1});
    expect_collider(CLOSURE_OPEN, 1, 0);
    add_cube(0, 0, 0);
    expect_collider(CLOSURE_ORIENTED, 14, 2);
}
END_TEST

START_TEST(a_cube_that_is_pressed_flat_is_a_shell) {
    add_cube(0, 0, 0);
    for (uint32_t vertex = 0; vertex < 3 * soup.count; vertex++)
        place(vertex, 1, 0);
    expect_collider(CLOSURE_OPEN, 2, 0);
}
END_TEST

START_TEST(a_sliver_that_closes_a_t_junction_leaves_a_solid) {
    add_cube(0, 0, 0);
    soup.count--; // the half of the side at z = 1 that has the corners a, b and c
    const float a[3] = {0, 0, 1}, b[3] = {1, 1, 1}, c[3] = {0, 1, 1}, middle[3] = {0.5f, 0.5f, 1};
    add_face(a, middle, c);
    add_face(middle, b, c);
    add_face(a, b, middle);
    expect_collider(CLOSURE_ORIENTED, 13, 0);
}
END_TEST

START_TEST(a_shared_wall_is_kept_for_a_collider_and_dropped_for_cloth) {
    add_cube(0, 0, 0);
    add_cube(1, 0, 0);
    expect_collider(CLOSURE_ORIENTED, 24, 4);
    struct mesh cloth;
    ck_assert(mesh_repair(&cloth, soup.vertices, 3 * soup.count, soup.triangles, soup.count));
    ck_assert(cloth.node_count == 12 && cloth.triangle_count == 22 && cloth.repairs.doubled_faces == 2);
    mesh_release(&cloth);
}
END_TEST

START_TEST(solids_that_share_a_wall_come_to_face_the_same_way) {
    add_cube(0, 0, 0);
    add_cube(1, 0, 0);
    for (uint32_t face = 12; face < 24; face++) // as a mirror leaves them
        flip_face(face);
    for (int round = 0; round < 2; round++, flip_face(23)) {
        struct mesh mesh = collider(round == 0 ? CLOSURE_ORIENTED : CLOSURE_MIXED);
        ck_assert(winding_number(&mesh, 0.5, 0.5, 0.5) == 1 && winding_number(&mesh, 1.5, 0.5, 0.5) == 1);
        mesh_release(&mesh);
    }
}
END_TEST

START_TEST(a_collider_far_from_its_origin_is_welded_across_rounding) {
    add_cube(1000, 0, 0);
    place(5, 0, nextafterf(soup.positions[5][0], 0));
    struct mesh mesh = collider(CLOSURE_ORIENTED);
    ck_assert_uint_eq(mesh.node_count, 8);
    mesh_release(&mesh);
}
END_TEST

START_TEST(a_mesh_that_deforms_is_welded_anew_in_the_same_memory) {
    add_cube(0, 0, 0);
    struct weld weld = {0};
    ck_assert(weld_mesh(&weld, WELD_COLLIDER, soup.vertices, 36, soup.triangles, 12));
    const struct weld before = weld;
    place(5, 0, -0.001f);
    ck_assert(weld_mesh(&weld, WELD_COLLIDER, soup.vertices, 36, soup.triangles, 12));
    ck_assert(before.closure == CLOSURE_ORIENTED && before.vertex_of_node.count == 8);
    ck_assert(weld.closure == CLOSURE_OPEN && weld.vertex_of_node.count == 9);
    ck_assert(weld.buckets.items == before.buckets.items && weld.face_slots.items == before.face_slots.items);
    weld_release(&weld);
}
END_TEST

// Cubes on a lattice share walls, edges and corners. Their faces come in any order, and their vertices are
// off by rounding.
START_TEST(any_heap_of_cubes_is_solid_just_where_it_has_a_cube) {
    random_state = (uint64_t)_i;
    bool is_filled[SIDE * SIDE * SIDE], has_corner[SIDE + 1][SIDE + 1][SIDE + 1] = {0};
    for (int cell = 0; cell < SIDE * SIDE * SIDE; cell++) {
        const int x = cell % SIDE, y = cell / SIDE % SIDE, z = cell / SIDE / SIDE;
        is_filled[cell] = cell == 0 || random_below(2);
        if (is_filled[cell])
            add_cube((float)x, (float)y, (float)z);
    }
    uint32_t corner_count = 0;
    for (uint32_t vertex = 0; vertex < 3 * soup.count; vertex++) {
        const float *at = soup.positions[vertex];
        bool *has = &has_corner[(int)at[0]][(int)at[1]][(int)at[2]];
        corner_count += !*has;
        *has = true;
        for (int axis = 0; axis < 3; axis++)
            place(vertex, axis, at[axis] + 1e-7f * (float)random_below(8));
    }
    for (uint32_t face = soup.count; face > 1; face--)
        for (uint32_t k = 0, other = random_below(face); k < 3; k++)
            SWAP(soup.triangles[face - 1][k], soup.triangles[other][k]);
    struct mesh mesh = collider(CLOSURE_ORIENTED);
    ck_assert_uint_eq(mesh.node_count, corner_count);
    for (int cell = 0; cell < SIDE * SIDE * SIDE; cell++) {
        const int x = cell % SIDE, y = cell / SIDE % SIDE, z = cell / SIDE / SIDE;
        ck_assert_int_eq(winding_number(&mesh, x + 0.5, y + 0.5, z + 0.5), is_filled[cell]);
    }
    mesh_release(&mesh);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, NULL);
    tcase_add_test(tests, a_cube_is_solid_however_it_is_wound_until_it_has_a_hole);
    tcase_add_test(tests, doubles_that_a_solid_does_not_need_are_dropped);
    tcase_add_test(tests, a_two_sided_sheet_is_a_shell_and_stays_as_a_fin_on_a_solid);
    tcase_add_test(tests, a_cube_that_is_pressed_flat_is_a_shell);
    tcase_add_test(tests, a_sliver_that_closes_a_t_junction_leaves_a_solid);
    tcase_add_test(tests, a_shared_wall_is_kept_for_a_collider_and_dropped_for_cloth);
    tcase_add_test(tests, solids_that_share_a_wall_come_to_face_the_same_way);
    tcase_add_test(tests, a_collider_far_from_its_origin_is_welded_across_rounding);
    tcase_add_test(tests, a_mesh_that_deforms_is_welded_anew_in_the_same_memory);
    tcase_add_loop_test(tests, any_heap_of_cubes_is_solid_just_where_it_has_a_cube, 0, 100);
}
