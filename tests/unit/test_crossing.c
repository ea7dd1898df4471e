// Whether a segment, or a ray along x, passes through a triangle.
#include "kernels/geometry/crossing.h"
#include "tests/unit/exact.h"
#include "tests/unit/unit.h"

enum { TRIALS = 20000 };

// Rounding may decide a case in which a volume is nearer to zero than this.
#define DOUBTFUL_VOLUME 1e-5

static const exact flat[3] = {{0, 0, 0}, {2, 0, 0}, {0, 2, 0}};

static lanes3 lanes_of(exact a) {
    return (lanes3){(float)a.x, (float)a.y, (float)a.z};
}

static bool crosses(exact from, exact to, const exact corners[3], float tolerance) {
    const lanes3 at[3] = {lanes_of(corners[0]), lanes_of(corners[1]), lanes_of(corners[2])};
    return any(segment_crosses_triangle(lanes_of(from), lanes_of(to), at,
                                        lanes_of(exact_unit(exact_normal(corners))), tolerance));
}

static float winding(exact origin, const exact corners[3]) {
    return ray_winding(lanes_of(origin),
                       (lanes3[]){lanes_of(corners[0]), lanes_of(corners[1]), lanes_of(corners[2])});
}

// By the signs of five tetrahedra: 1 if the segment passes through the way the normal points, -1 if it does
// so the other way, and 0 if it misses. False if that is in doubt.
static bool find_passage(exact from, exact to, const exact corners[3], int *passage) {
    double volumes[5] = {-exact_volume(corners[0], corners[1], corners[2], from),
                         exact_volume(corners[0], corners[1], corners[2], to)};
    for (int k = 0; k < 3; k++)
        volumes[2 + k] = exact_volume(from, corners[k], corners[(k + 1) % 3], to);
    int signs = 0;
    for (int k = 0; k < 5; k++) {
        if (fabs(volumes[k]) < DOUBTFUL_VOLUME)
            return false;
        signs += volumes[k] > 0 ? 1 : -1;
    }
    *passage = signs / 5;
    return true;
}

START_TEST(segments_and_rays_cross_where_signed_volumes_say) {
    const bool is_ray = _i;
    int counts[3] = {0};
    for (int trial = 0; trial < TRIALS; trial++) {
        exact corners[3];
        for (int k = 0; k < 3; k++)
            corners[k] = random_point(1);
        const exact from = random_point(1), to = is_ray ? (exact){2, from.y, from.z} : random_point(1);
        int passage;
        if (!find_passage(from, to, corners, &passage))
            continue;
        counts[passage + 1]++;
        if (is_ray)
            ck_assert_float_eq(winding(from, corners), (float)passage);
        else
            ck_assert_int_eq(crosses(from, to, corners, 0), passage != 0);
    }
    ck_assert_int_gt(counts[0] + counts[1] + counts[2], TRIALS * 99 / 100);
    ck_assert(counts[0] > TRIALS / 100 && counts[2] > TRIALS / 100);
}
END_TEST

START_TEST(an_end_within_the_tolerance_of_the_plane_is_only_a_touch) {
    const exact above = {0.5, 0.5, 1}, just_below = {0.5, 0.5, -0.125};
    ck_assert(crosses(above, just_below, flat, 0.12f) && crosses(just_below, above, flat, 0.12f));
    ck_assert(!crosses(above, just_below, flat, 0.125f) && !crosses(just_below, above, flat, 0.125f));
    ck_assert(!crosses(above, (exact){0.5, 0.5, 0}, flat, 0));
}
END_TEST

START_TEST(a_segment_in_the_plane_or_of_no_length_does_not_cross) {
    const exact inside = {0.5, 0.5, 0};
    ck_assert(!crosses((exact){-1, 0.5, 0}, (exact){3, 0.5, 0}, flat, 0));
    ck_assert(!crosses(inside, inside, flat, 0));
}
END_TEST

START_TEST(the_sides_and_corners_belong_to_the_triangle) {
    for (int x = -1; x <= 3; x++)
        for (int y = -1; y <= 3; y++)
            ck_assert_int_eq(crosses((exact){x - 1, y, -1}, (exact){x + 1, y, 1}, flat, 0),
                             x >= 0 && y >= 0 && x + y <= 2);
}
END_TEST

START_TEST(a_triangle_with_no_area_is_never_crossed) {
    const lanes3 line[3] = {{0, 0, 0}, {0, 1, 0}, {0, 2, 0}}, before = {-1, 1, 0}, no_normal = {0, 0, 0};
    ck_assert(!any(segment_crosses_triangle(before, (lanes3){1, 1, 0}, line, no_normal, 0)));
    ck_assert_float_eq(ray_winding(before, line), 0);
}
END_TEST

// The rays meet the hub and the spokes of a fan exactly.
START_TEST(a_ray_through_a_shared_side_or_corner_counts_once) {
    static const exact rim[8] = {{1, 2, 0},  {2, 2, 2},   {1, 0, 2},  {3, -2, 2},
                                 {1, -2, 0}, {2, -2, -2}, {1, 0, -2}, {1, 2, -2}};
    const int is_reversed = _i;
    for (int y = -1; y <= 1; y++)
        for (int z = -1; z <= 1; z++) {
            float sum = 0;
            for (int k = 0; k < 8; k++)
                sum += winding((exact){0, y, z},
                               (exact[]){{2, 0, 0}, rim[(k + is_reversed) % 8], rim[(k + !is_reversed) % 8]});
            ck_assert_float_eq(sum, is_reversed ? -1 : 1);
        }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, segments_and_rays_cross_where_signed_volumes_say, 0, 2);
    tcase_add_test(tests, an_end_within_the_tolerance_of_the_plane_is_only_a_touch);
    tcase_add_test(tests, a_segment_in_the_plane_or_of_no_length_does_not_cross);
    tcase_add_test(tests, the_sides_and_corners_belong_to_the_triangle);
    tcase_add_test(tests, a_triangle_with_no_area_is_never_crossed);
    tcase_add_loop_test(tests, a_ray_through_a_shared_side_or_corner_counts_once, 0, 2);
}
