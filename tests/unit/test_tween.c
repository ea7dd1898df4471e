#include "client/simview/tween.h"
#include "tests/unit/unit.h"

#include <math.h>

static const int64_t ms = 1000000, start = 5000 * ms, latency = 3 * ms;

// A world that steps every 20 ms. A node moves a metre a step, and a collider turns by 90° about z, with its
// quaternion's sign flipped on odd steps.
static void add_step(struct tween *tween, uint64_t step, uint64_t epoch) {
    static float position[3], pose[7];
    static const struct simd_field fields[] = {
        {"c.positions", SIMD_FLOAT32, .bytes = sizeof position, .data = position},
        {"ball.pose", SIMD_FLOAT32, .bytes = sizeof pose, .data = pose},
    };
    const float half_angle = (float)step * (float)M_PI_4, sign = step % 2 ? -1 : 1;
    position[0] = (float)step;
    pose[5] = sign * sinf(half_angle);
    pose[6] = sign * cosf(half_angle);
    const int64_t due_ns = start + (int64_t)step * 20 * ms;
    const struct simd_frame frame = {step + 1, step, (double)step / 25, (uint64_t)due_ns, epoch, 2, fields};
    ck_assert(tween_add(tween, &frame, due_ns + latency));
}

static const float *shown(struct tween *tween, int64_t after_ms, const char *name) {
    return simd_find(tween_blend(tween, tween_share(tween, start + latency + after_ms * ms)), name)->data;
}

START_TEST(motion_is_even_and_one_step_behind) {
    struct tween tween = {0};
    add_step(&tween, 0, 1);
    for (int now_ms = 20; now_ms < 100; now_ms++) {
        if (now_ms % 20 == 0)
            add_step(&tween, (uint64_t)now_ms / 20, 1);
        ck_assert_float_eq_tol(*shown(&tween, now_ms, "c.positions"), (float)now_ms / 20 - 1, 1e-5f);
    }
    ck_assert_float_eq(*shown(&tween, 900, "c.positions"), 4);
    ck_assert_double_eq_tol(tween_speed(&tween), 2, 1e-9);
    tween_destroy(&tween);
}
END_TEST

START_TEST(skipped_frames_add_no_delay) {
    struct tween tween = {0};
    add_step(&tween, 0, 1);
    add_step(&tween, 10, 1);
    ck_assert_float_eq_tol(*shown(&tween, 210, "c.positions"), 9.5f, 1e-5f);
    tween_destroy(&tween);
}
END_TEST

START_TEST(rotations_take_the_shorter_arc) {
    struct tween tween = {0};
    add_step(&tween, 0, 1);
    add_step(&tween, 1, 1);
    const float *pose = shown(&tween, 30, "ball.pose");
    ck_assert_float_eq_tol(pose[5], sinf((float)M_PI / 8), 1e-5f);
    ck_assert_float_eq_tol(pose[6], cosf((float)M_PI / 8), 1e-5f);
    tween_destroy(&tween);
}
END_TEST

START_TEST(a_new_epoch_or_a_pause_is_not_blended) {
    struct tween tween = {0};
    add_step(&tween, 0, 1);
    add_step(&tween, 1, 2);
    ck_assert_float_eq(*shown(&tween, 20, "c.positions"), 1);
    tween.later.frame.due_ns -= (uint64_t)(2000 * ms);
    add_step(&tween, 2, 2);
    ck_assert_float_eq(*shown(&tween, 40, "c.positions"), 2);
    tween_destroy(&tween);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, motion_is_even_and_one_step_behind);
    tcase_add_test(tests, skipped_frames_add_no_delay);
    tcase_add_test(tests, rotations_take_the_shorter_arc);
    tcase_add_test(tests, a_new_epoch_or_a_pause_is_not_blended);
}
