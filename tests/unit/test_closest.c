// The closest points of a vertex and a triangle, and of two edges.
#include "kernels/geometry/closest.h"
#include "tests/unit/exact.h"
#include "tests/unit/unit.h"

#include <float.h>

enum { TRIALS = 4000 };

// For coordinates up to 1: a few roundings of their differences.
#define ROUNDING (8 * FLT_EPSILON)

static exact exact_of(lanes3 a) {
    return (exact){a.x, a.y, a.z};
}

static struct feature_pair pair_of(const exact at[4]) {
    struct feature_pair pair;
    for (int k = 0; k < 4; k++)
        pair.at[k] = (lanes3){(float)at[k].x, (float)at[k].y, (float)at[k].z};
    return pair;
}

static struct closest_points closest_of(const exact at[4], bool is_edges) {
    const struct feature_pair pair = pair_of(at);
    return closest_points_of(&pair, bits_set(is_edges));
}

static exact near(exact place, double reach) {
    return exact_add(place, random_point(reach), 1);
}

// From 1 down to below a float's precision.
static double random_smallness(void) {
    return pow(10, random_between(-9, 0));
}

static void leave_anywhere(exact at[4], bool is_edges) {
    (void)at, (void)is_edges;
}

// Edges that are nearly parallel, or a sliver of a triangle.
static void make_nearly_parallel(exact at[4], bool is_edges) {
    const exact span = exact_between(at[1], at[is_edges ? 0 : 2]);
    at[3] = exact_add(at[2], span, random_between(-0.5, 0.5));
    at[3] = near(at[3], random_smallness());
}

static void make_nearly_touching(exact at[4], bool is_edges) {
    exact on_second = exact_mix(at[2], at[3], random_between(0, 1));
    if (!is_edges)
        on_second = exact_mix(on_second, at[1], random_between(0, 1));
    at[0] = near(on_second, random_smallness());
    if (is_edges)
        at[0] = exact_mix(at[1], at[0], 1.25);
}

static void make_nearly_collinear(exact at[4], bool is_edges) {
    (void)is_edges;
    const exact from = at[0], to = at[1];
    const double reach = random_smallness();
    for (int k = 0; k < 4; k++) {
        const exact on_line = exact_mix(from, to, random_between(0, 1));
        at[k] = near(on_line, reach);
    }
}

static void make_coplanar(exact at[4], bool is_edges) {
    (void)is_edges;
    for (int k = 0; k < 4; k++)
        at[k].y = 0.25;
}

// Among 27 points, exactly parallel and collinear features and shared corners are common.
static void snap_to_lattice(exact at[4], bool is_edges) {
    (void)is_edges;
    for (int k = 0; k < 4; k++)
        at[k] = (exact){round(at[k].x * 1.5), round(at[k].y * 1.5), round(at[k].z * 1.5)};
}

static void merge_corners(exact at[4], bool is_edges) {
    (void)is_edges;
    for (uint32_t k = 1; k < 4; k++)
        at[k] = at[random_below(k + 1)];
}

static void (*const arrangements[])(exact at[4], bool is_edges) = {
    leave_anywhere, make_nearly_parallel, make_nearly_touching, make_nearly_collinear,
    make_coplanar,  snap_to_lattice,      merge_corners};

enum { ARRANGEMENTS = sizeof arrangements / sizeof *arrangements };

// The weights name a point on each feature, and `apart` leads from the second to the first.
static void check_weights(const exact at[4], bool is_edges, const struct closest_points *closest,
                          double size) {
    exact sum = {0, 0, 0};
    double totals[2] = {0, 0};
    for (int k = 0; k < 4; k++) {
        const bool is_second = k > is_edges;
        const double weight = is_second ? -closest->weights[k] : closest->weights[k];
        ck_assert_double_ge(weight, -FLT_EPSILON);
        totals[is_second] += weight;
        sum = exact_add(sum, at[k], closest->weights[k]);
    }
    ck_assert_double_eq_tol(totals[0], 1, 2 * FLT_EPSILON);
    ck_assert_double_eq_tol(totals[1], 1, 2 * FLT_EPSILON);
    ck_assert_double_lt(exact_distance(sum, exact_of(closest->apart)), ROUNDING * size);
    const struct feature_pair pair = pair_of(at);
    ck_assert_double_lt(exact_distance(sum, exact_of(weighted_sum(&pair, closest->weights))),
                        ROUNDING * size);
}

static void check_against_brute_force(int arrangement, bool is_edges) {
    random_state = (uint64_t)arrangement;
    for (int trial = 0; trial < TRIALS; trial++) {
        const double size = pow(10, trial % 7 - 4); // from 0.1 mm to 100 m
        exact at[4];
        for (int k = 0; k < 4; k++)
            at[k] = random_point(1);
        arrangements[arrangement](at, is_edges);
        for (int k = 0; k < 4; k++)
            at[k] = exact_rounded(exact_add((exact){0, 0, 0}, at[k], size));
        const struct closest_points closest = closest_of(at, is_edges);
        const double expected =
            is_edges ? distance_between_segments(at) : distance_to_triangle(at[0], at + 1);
        ck_assert_msg(fabs(closest.distance - expected) < ROUNDING * size, "trial %d: %.9g, and not %.9g",
                      trial, closest.distance, expected);
        check_weights(at, is_edges, &closest, size);
    }
}

START_TEST(a_vertex_and_a_triangle_are_as_far_apart_as_brute_force_says) {
    check_against_brute_force(_i, false);
}
END_TEST

START_TEST(two_edges_are_as_far_apart_as_brute_force_says) {
    check_against_brute_force(_i, true);
}
END_TEST

static void assert_weights(const struct closest_points *closest, const float expected[4]) {
    for (int k = 0; k < 4; k++)
        ck_assert_float_eq(closest->weights[k], expected[k]);
}

START_TEST(a_vertex_faces_a_triangle_only_while_it_is_over_it) {
    exact at[4] = {{0.5, 1, -3}, {0, 0, 0}, {2, 0, 0}, {0, 2, 0}};
    struct closest_points closest = closest_of(at, false);
    assert_weights(&closest, (float[]){1, -0.25f, -0.25f, -0.5f});
    ck_assert(closest.distance == 3 && closest.height == -3 && closest.plane.z == 1 && is_facing(&closest));
    at[0] = (exact){-4, 1, 3};
    closest = closest_of(at, false);
    assert_weights(&closest, (float[]){1, -0.5f, 0, -0.5f});
    ck_assert(closest.distance == 5 && closest.height == 3 && !is_facing(&closest));
}
END_TEST

START_TEST(skew_edges_face_each_other_along_their_common_normal) {
    const struct closest_points closest =
        closest_of((exact[]){{-1, 0, 2}, {3, 0, 2}, {0, -1, 0}, {0, 1, 0}}, true);
    assert_weights(&closest, (float[]){0.75f, 0.25f, -0.5f, -0.5f});
    ck_assert(closest.distance == 2 && closest.height * closest.plane.z == 2 && is_facing(&closest));
}
END_TEST

START_TEST(parallel_edges_and_a_triangle_with_no_area_have_no_plane) {
    const exact at[2][4] = {{{1, 2, 0}, {0, 0, 0}, {1, 0, 0}, {4, 0, 0}},
                            {{0, 2, 0}, {2, 2, 0}, {1, 0, 0}, {4, 0, 0}}};
    const struct closest_points closest = closest_of(at[_i], _i);
    ck_assert(closest.distance == 2 && exact_length(exact_of(closest.plane)) == 0 && !is_facing(&closest));
}
END_TEST

START_TEST(the_separation_along_a_direction_is_the_least_over_all_pairs_of_corners) {
    const bool is_edges = _i;
    for (int trial = 0; trial < TRIALS; trial++) {
        exact at[4];
        for (int k = 0; k < 4; k++)
            at[k] = random_point(1);
        const exact direction = exact_rounded(exact_unit(random_point(1)));
        double least = INFINITY;
        for (int first = 0; first <= is_edges; first++)
            for (int second = is_edges + 1; second < 4; second++)
                least = fmin(least, exact_dot(exact_between(at[second], at[first]), direction));
        const struct feature_pair pair = pair_of(at);
        const lanes3 along = {(float)direction.x, (float)direction.y, (float)direction.z};
        ck_assert_double_eq_tol(separation_along(&pair, bits_set(is_edges), along), least, ROUNDING);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_vertex_and_a_triangle_are_as_far_apart_as_brute_force_says, 0, ARRANGEMENTS);
    tcase_add_loop_test(tests, two_edges_are_as_far_apart_as_brute_force_says, 0, ARRANGEMENTS);
    tcase_add_test(tests, a_vertex_faces_a_triangle_only_while_it_is_over_it);
    tcase_add_test(tests, skew_edges_face_each_other_along_their_common_normal);
    tcase_add_loop_test(tests, parallel_edges_and_a_triangle_with_no_area_have_no_plane, 0, 2);
    tcase_add_loop_test(tests, the_separation_along_a_direction_is_the_least_over_all_pairs_of_corners, 0, 2);
}
