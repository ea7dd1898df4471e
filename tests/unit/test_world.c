// A world over a scripted solver and a scripted device, which fail and grow on demand. This program's
// definitions of the solvers and of backends_open() take the place of the daemon's.
#include "daemon/world/world.h"
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

static struct script {
    bool refuses, diverges, loses_export;
    uint32_t rows;
    int kinds_of_trouble;
    int fixed_writes, living_solvers, steps_during_export;
    float staged, *export_target;
} script;

static bool wait_exports(struct device *device, struct error *error) {
    (void)device;
    *script.export_target = script.staged;
    script.export_target = NULL;
    return !script.loses_export || FAIL(error, ERROR_INTERNAL, "the copy failed");
}

static void *export_to(struct device *device, void *host, size_t bytes) {
    (void)device, (void)bytes;
    script.export_target = host;
    return &script.staged;
}

static void ignore_device(struct device *device) {
    (void)device;
}

static const struct device_type remote_type = {"remote", .close = ignore_device, .export_to = export_to,
                                               .send_exports = ignore_device, .wait_exports = wait_exports};
static struct device remote = {.type = &remote_type};

struct device *backends_open(struct backends *backends, const struct scene *scene, struct error *error) {
    (void)backends, (void)scene, (void)error;
    return &remote;
}

static struct footprint footprint(const void *steps, const struct scene *scene) {
    (void)steps, (void)scene;
    return (struct footprint){0};
}

// A solver's state is the number of steps that it has taken.
static void *create(struct device *device) {
    (void)device;
    script.living_solvers++;
    return calloc(1, sizeof(float));
}

static void destroy(void *steps) {
    script.living_solvers--;
    free(steps);
}

static bool prepare(void *steps, const struct scene *next, struct error *error) {
    (void)steps, (void)next;
    return !script.refuses || FAIL_OUT_OF_MEMORY(error);
}

static void commit(void *steps, const struct scene *previous, const struct scene *next, bool teleport) {
    (void)steps, (void)previous, (void)next, (void)teleport;
}

static void abandon(void *steps) {
    (void)steps;
}

static bool step(void *steps, const struct scene *scene, struct coupling *coupling, struct error *error) {
    (void)scene, (void)coupling;
    ++*(float *)steps;
    script.steps_during_export += script.export_target != NULL;
    return !script.diverges || FAIL(error, ERROR_FAULTED, "it diverged");
}

static void list_fields(const void *steps, const struct scene *scene, field_visitor *visit, void *context) {
    (void)steps, (void)scene;
    visit(context, &(struct field){"s", "steps", FIELD_FLOAT32, 1, .shape = {1}});
    visit(context,
          &(struct field){"s", "fixed", FIELD_UINT32, 1, .shape = {script.rows}, .revision = script.rows});
}

static void list_nothing(const void *steps, const struct scene *scene, field_visitor *visit, void *context) {
    (void)steps, (void)scene, (void)visit, (void)context;
}

static void write_field(void *steps, const struct scene *scene, const struct field *field, void *data) {
    (void)scene;
    script.fixed_writes += field->revision != 0;
    if (field->revision)
        memset(data, 7, script.rows * sizeof(uint32_t));
    else
        *(float *)device_export(&remote, data, sizeof(float)) = *(float *)steps;
}

static void list_troubles(const void *steps, struct troubles *troubles) {
    for (int kind = 0; kind < script.kinds_of_trouble; kind++)
        for (int note = 1; note <= 2; note++)
            troubles_note(troubles, (char[]){(char)('a' + kind), '\0'}, "%c%d after %g", 'a' + kind, note,
                          *(const float *)steps);
}

#define SCRIPTED .footprint = footprint, create, destroy, prepare, commit, abandon, step
const struct solver_type cloth_solver_type = {SCRIPTED, .list_fields = list_fields,
                                              .write_field = write_field, .list_troubles = list_troubles};
const struct solver_type smoke_solver_type = {SCRIPTED, .list_fields = list_nothing};

static struct resources resources;
static struct world *world;
static struct error error;

static void set_up(void) {
    script = (struct script){.rows = 10};
    resources.budget.limit = 10 << 20;
    struct value *scene = value_collect(VALUE_MAP, NULL, 0);
    world = world_create(&resources, scene, 0, &error);
    ck_assert_ptr_nonnull(world);
    value_release(scene);
}

static void tear_down(void) {
    world_destroy(world);
    ck_assert(script.living_solvers == 0 && resources.budget.used == 0);
}

static void take_steps(int count) {
    while (count-- > 0)
        world_step(world, 0, (struct yield){0});
    world_settle(world);
}

// Returns its epoch.
static uint64_t expect_newest(uint64_t number_of_steps) {
    const struct frame_header *frame = segment_newest(world->publisher.segment);
    const char *start = (const char *)frame, *fixed = start + frame->fields[1].offset;
    ck_assert_uint_eq(frame->step, number_of_steps);
    ck_assert_float_eq(*(const float *)(start + frame->fields[0].offset), (float)number_of_steps);
    ck_assert(fixed[0] == 7 && fixed[frame->fields[1].bytes - 1] == 7);
    return frame->epoch;
}

START_TEST(a_frame_is_copied_during_the_next_step) {
    world_step(world, 0, (struct yield){0});
    expect_newest(0);
    world_step(world, 0, (struct yield){0});
    expect_newest(1);
    ck_assert_int_eq(script.steps_during_export, SOLVER_COUNT);
    world_settle(world);
    expect_newest(2);
}
END_TEST

START_TEST(what_has_not_changed_is_written_once_to_each_slot) {
    const uint64_t epoch = expect_newest(0);
    take_steps(20);
    ck_assert_uint_eq(expect_newest(20), epoch);
    ck_assert_int_eq(script.fixed_writes, SLOT_COUNT);
    script.rows = 100000;
    take_steps(20);
    ck_assert_uint_eq(expect_newest(40), epoch + 1);
    ck_assert_int_eq(script.fixed_writes, 2 * SLOT_COUNT);
}
END_TEST

START_TEST(a_fault_keeps_the_last_good_frame_until_a_reset) {
    take_steps(3);
    script.diverges = _i == 0;
    script.loses_export = _i == 1;
    take_steps(3);
    ck_assert(!world_check(world, &error) && error.code == ERROR_FAULTED);
    expect_newest(3);
    script = (struct script){.rows = 10, .living_solvers = script.living_solvers};
    ck_assert(world_reset(world, 0, &error));
    take_steps(5);
    expect_newest(5);
}
END_TEST

START_TEST(a_refused_reset_changes_nothing) {
    take_steps(3);
    script.refuses = true;
    ck_assert(!world_reset(world, 0, &error));
    ck_assert_int_eq(script.living_solvers, SOLVER_COUNT);
    take_steps(1);
    expect_newest(4);
}
END_TEST

static const struct status *troubles_now(void) {
    static struct status status;
    status_begin(&status);
    troubles_report(&world->history->troubles, &status.report);
    return &status;
}

START_TEST(trouble_is_counted_by_steps_and_stays_until_a_reset) {
    for (int round = 0; round < 2; round++) {
        script.kinds_of_trouble = 1;
        take_steps(2);
        script.kinds_of_trouble = 0;
        take_steps(3);
    }
    ck_assert_uint_eq(troubles_now()->warning_count, 1);
    ck_assert_str_eq(troubles_now()->warnings[0], "a2 after 7 (in 4 steps, last at step 7)");
    ck_assert(world_reset(world, 0, &error));
    ck_assert_uint_eq(troubles_now()->warning_count, 0);
    script.kinds_of_trouble = 1;
    ck_assert(world_reset(world, 0, &error));
    ck_assert_str_eq(troubles_now()->warnings[0], "a2 after 0 (in 1 step, last at step 0)");
}
END_TEST

START_TEST(troubles_that_find_no_room_share_a_warning) {
    script.kinds_of_trouble = 26;
    take_steps(3);
    const struct status *status = troubles_now();
    ck_assert_uint_eq(status->warning_count, MAX_TROUBLES + 1);
    ck_assert_str_eq(status->warnings[1], "b2 after 3 (in 3 steps, last at step 3)");
    ck_assert_str_eq(status->warnings[MAX_TROUBLES],
                     "more kinds of trouble, such as z2 after 3 (in 3 steps, last at step 3)");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, a_frame_is_copied_during_the_next_step);
    tcase_add_test(tests, what_has_not_changed_is_written_once_to_each_slot);
    tcase_add_loop_test(tests, a_fault_keeps_the_last_good_frame_until_a_reset, 0, 2);
    tcase_add_test(tests, a_refused_reset_changes_nothing);
    tcase_add_test(tests, trouble_is_counted_by_steps_and_stays_until_a_reset);
    tcase_add_test(tests, troubles_that_find_no_room_share_a_warning);
}
