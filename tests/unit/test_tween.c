#include "client/simview/window/tween.h"
#include "tests/unit/unit.h"

#include <math.h>

static const int64_t ms = 1000000, start = 5000 * ms, period = 20 * ms;

// A node moves a metre a step, and a collider turns by 90° about z, with its quaternion's sign flipped on odd
// steps. From `cut_step` on the node has a twin, which a cut has made of it, and which lies a metre higher.
struct story {
    uint64_t cut_step, teleport_step;
};

static void add_step(struct tween *tween, uint64_t step, struct story story) {
    static float positions[2][3], pose[7], weights[2][3] = {{1}, {1}};
    static uint32_t parents[2][3];
    const bool is_cut = story.cut_step && step >= story.cut_step;
    const uint64_t breaks = story.teleport_step && step >= story.teleport_step;
    const struct simd_field fields[] = {
        {"c.positions", SIMD_FLOAT32, .bytes = (1 + is_cut) * sizeof *positions, .data = positions},
        {"ball.pose", SIMD_FLOAT32, .bytes = sizeof pose, .data = pose},
        {"c.parents", SIMD_UINT32, .bytes = sizeof parents, .data = parents},
        {"c.weights", SIMD_FLOAT32, .bytes = sizeof weights, .data = weights},
    };
    const float half_angle = (float)step * (float)M_PI_4, sign = step % 2 ? -1 : 1;
    positions[0][0] = positions[1][0] = (float)step;
    positions[1][1] = 1;
    pose[5] = sign * sinf(half_angle);
    pose[6] = sign * cosf(half_angle);
    const struct simd_frame frame = {.number = step + 1,
                                     .step = step,
                                     .time = (double)step / 25,
                                     .due_ns = (uint64_t)(start + (int64_t)step * period),
                                     .epoch = breaks + is_cut,
                                     .field_count = is_cut ? 4 : 2,
                                     .fields = fields,
                                     .epochs = (uint64_t[]){breaks, breaks, breaks, breaks}};
    ck_assert(tween_add(tween, &frame));
}

static struct tween play(uint64_t steps, struct story story) {
    struct tween tween = {0};
    for (uint64_t step = 0; step <= steps; step++)
        add_step(&tween, step, story);
    return tween;
}

static const float *shown(struct tween *tween, int64_t after_ms, const char *name) {
    return simd_find(tween_blend(tween, start + after_ms * ms), name)->data;
}

START_TEST(motion_is_even_at_144_hz_though_steps_take_uneven_times) {
    struct tween tween = play(0, (struct story){0});
    const int64_t draw_ns = 1000 * ms / 144;
    float before = 0;
    int uneven = 0;
    for (int64_t draw = 0, step = 1; draw < 1000; draw++) {
        const int64_t now_ns = start + draw * draw_ns;
        if (now_ns >= start + step * period + (2 + step * 7 % 13) * ms)
            add_step(&tween, (uint64_t)step++, (struct story){0});
        const float place =
            *(const float *)tween_blend(&tween, tween_advance(&tween, now_ns))->fields[0].data;
        if (draw > 144) { // a step that is later than all before it still holds one draw back a little
            const float pace = (place - before) * (float)period / (float)draw_ns;
            ck_assert_float_gt(pace, 0.75f);
            uneven += fabsf(pace - 1) > 0.01f;
            ck_assert_float_gt(place, (float)(now_ns - start) / (float)period - 2);
        }
        before = place;
    }
    ck_assert_int_lt(uneven, 1000 / 50);
    ck_assert_double_eq_tol(tween_speed(&tween), 2, 1e-9);
    tween_destroy(&tween);
}
END_TEST

START_TEST(skipped_frames_are_bridged) {
    struct tween tween = play(0, (struct story){0});
    add_step(&tween, 10, (struct story){0});
    ck_assert_float_eq_tol(*shown(&tween, 190, "c.positions"), 9.5f, 1e-5f);
    ck_assert_float_eq(*shown(&tween, 900, "c.positions"), 10);
    tween_destroy(&tween);
}
END_TEST

START_TEST(rotations_take_the_shorter_arc) {
    struct tween tween = play(1, (struct story){0});
    const float *pose = shown(&tween, 10, "ball.pose");
    ck_assert_float_eq_tol(pose[5], sinf((float)M_PI / 8), 1e-5f);
    ck_assert_float_eq_tol(pose[6], cosf((float)M_PI / 8), 1e-5f);
    tween_destroy(&tween);
}
END_TEST

START_TEST(a_cut_opens_from_where_its_lips_were) {
    struct tween tween = play(3, (struct story){.cut_step = 3});
    const float *positions = shown(&tween, 30, "c.positions");
    ck_assert(positions[0] == 1.5f && positions[3] == 1.5f && positions[4] == 0);
    positions = shown(&tween, 50, "c.positions");
    ck_assert(positions[0] == 2.5f && positions[3] == 2.5f && positions[4] == 0.5f);
    tween_destroy(&tween);
}
END_TEST

START_TEST(a_teleport_or_a_pause_is_not_blended) {
    const struct story story = {.teleport_step = 1};
    struct tween tween = play(1, story);
    ck_assert_float_eq(*shown(&tween, 10, "c.positions"), 1);
    add_step(&tween, 100, story);
    ck_assert_float_eq(*shown(&tween, 1000, "c.positions"), 100);
    tween_destroy(&tween);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, motion_is_even_at_144_hz_though_steps_take_uneven_times);
    tcase_add_test(tests, skipped_frames_are_bridged);
    tcase_add_test(tests, rotations_take_the_shorter_arc);
    tcase_add_test(tests, a_cut_opens_from_where_its_lips_were);
    tcase_add_test(tests, a_teleport_or_a_pause_is_not_blended);
}
