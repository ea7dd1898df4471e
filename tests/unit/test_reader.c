#include "tests/client/publisher.h"
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static struct segment *segment;
static struct simd_reader *reader;
static const struct simd_frame *frame;
static struct simd_error error;

static void set_up(void) {
    struct error reason;
    segment = segment_create(1, false, &reason);
    reader = segment ? open_reader(segment) : NULL;
    ck_assert(reader);
}

static void tear_down(void) {
    simd_reader_close(reader);
    segment_destroy(segment);
}

static struct frame_header *publish_one(uint32_t count, uint32_t value, uint64_t revision) {
    return publish(segment, &(struct filling){"a.values", count, value, revision}, 1);
}

static uint32_t last_value(void) {
    const struct simd_field *field = simd_find(frame, "a.values");
    return ((const uint32_t *)field->data)[field->shape[0] - 1];
}

static enum simd_status read_frame(void) {
    return simd_read(reader, &frame, &error);
}

START_TEST(a_frame_is_new_once_and_outlives_its_world) {
    ck_assert(read_frame() == SIMD_SAME && !frame);
    publish_one(3, 7, 0);
    ck_assert(read_frame() == SIMD_NEW && last_value() == 7);
    ck_assert(read_frame() == SIMD_SAME && last_value() == 7);
    publish_one(3, 8, 0);
    segment_destroy(segment);
    segment = NULL;
    ck_assert(read_frame() == SIMD_NEW && last_value() == 8);
    ck_assert(simd_wait(reader, 0));
    ck_assert(read_frame() == SIMD_GONE && last_value() == 8);
    ck_assert(!simd_wait(reader, 5));
}
END_TEST

START_TEST(a_reader_follows_a_growing_segment) {
    for (uint32_t count = 1; count < 1000000; count *= 7) {
        publish_one(count, count, 0);
        ck_assert(read_frame() == SIMD_NEW && last_value() == count);
    }
}
END_TEST

// The writer breaks its promise here, which shows what was not copied.
START_TEST(a_revision_in_hand_is_not_copied_again) {
    for (int i = 0; i < 4; i++) {
        publish_one(3, i < 2 ? 1 : 99, 5);
        ck_assert(read_frame() == SIMD_NEW && last_value() == 1);
    }
    publish_one(3, 2, 6);
    ck_assert(read_frame() == SIMD_NEW && last_value() == 2);
    publish(segment, &(struct filling){"b.values", 3, 4, 5}, 1);
    ck_assert(read_frame() == SIMD_NEW && *(const uint32_t *)frame->fields[0].data == 4);
}
END_TEST

START_TEST(selection_goes_by_name_owner_or_kind) {
    const struct filling fields[] = {{"a.pose", 1, 0, 0}, {"a.force", 1, 0, 0}, {"ab.pose", 1, 0, 0}};
    publish(segment, fields, 3);
    const struct {
        const char *name;
        size_t count;
    } cases[] = {{"a.pose", 1}, {"a.", 2}, {".pose", 2}, {"a", 0}, {"a.pos", 0}, {"*", 0}, {"", 0}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ck_assert(simd_select(reader, &cases[i].name, 1, &error) && read_frame() == SIMD_NEW);
        ck_assert_uint_eq(frame->field_count, cases[i].count);
    }
    ck_assert(simd_select(reader, NULL, 0, &error) && read_frame() == SIMD_NEW && frame->field_count == 3);
}
END_TEST

START_TEST(a_peeked_frame_is_intact_until_its_slot_is_reused) {
    publish_one(3, 1, 0);
    ck_assert(simd_peek(reader, &frame, &error) == SIMD_NEW && last_value() == 1);
    for (int i = 1; i < SLOT_COUNT; i++)
        publish_one(3, 2, 0);
    ck_assert(simd_intact(reader) && last_value() == 1);
    publish_one(3, 3, 0);
    ck_assert(!simd_intact(reader) && last_value() == 3);
}
END_TEST

static void *publish_soon(void *unused) {
    usleep(5000);
    publish_one(3, 2, 0);
    return unused;
}

START_TEST(waiting_ends_with_a_frame_or_the_time) {
    publish_one(3, 1, 0);
    ck_assert(simd_wait(reader, 0) && read_frame() == SIMD_NEW);
    ck_assert(!simd_wait(reader, 5));
    pthread_t writer;
    ck_assert_int_eq(pthread_create(&writer, NULL, publish_soon, NULL), 0);
    ck_assert(simd_wait(reader, -1) && read_frame() == SIMD_NEW && last_value() == 2);
    pthread_join(writer, NULL);
}
END_TEST

enum damage {
    TOO_MANY_FIELDS,
    OFFSET_WRAPS,
    OFFSET_UNALIGNED,
    DATA_PAST_THE_END,
    SHAPE_DISAGREES,
    RANK_TOO_HIGH,
    TYPE_UNKNOWN,
    NAME_UNENDED,
    SHAPE_WRAPS,
    DAMAGES
};

static void damage(struct frame_header *header, enum damage kind) {
    struct frame_field *field = header->fields;
    switch (kind) {
    case TOO_MANY_FIELDS:
        header->field_count = UINT32_MAX;
        break;
    case OFFSET_WRAPS:
        field->offset = UINT64_MAX - 63;
        break;
    case OFFSET_UNALIGNED:
        field->offset++;
        break;
    case DATA_PAST_THE_END:
        field->shape[0] = 1 << 28;
        field->bytes = 1 << 30;
        break;
    case SHAPE_DISAGREES:
        field->shape[0]++;
        break;
    case RANK_TOO_HIGH:
        field->rank = FIELD_MAX_RANK + 1;
        break;
    case TYPE_UNKNOWN:
        field->type = 9;
        break;
    case NAME_UNENDED:
        memset(field->name, 'x', sizeof field->name);
        break;
    default:
        *field = (struct frame_field){.type = FIELD_UINT32, .rank = 2, .shape = {1u << 31, 1u << 31}};
    }
}

START_TEST(a_damaged_frame_is_refused_and_the_last_one_kept) {
    publish_one(4, 1, 0);
    ck_assert(read_frame() == SIMD_NEW);
    damage(publish_one(4, 2, 0), _i);
    ck_assert(read_frame() == SIMD_FAILED && last_value() == 1);
    ck_assert(strstr(error.message, "damaged"));
}
END_TEST

START_TEST(a_slot_that_stays_locked_is_damage_and_not_a_wait) {
    publish_one(4, 1, 0);
    char path[64];
    snprintf(path, sizeof path, "/dev/shm%s", segment_name(segment));
    ck_assert_int_eq(chmod(path, S_IRUSR | S_IWUSR), 0);
    const int file = open(path, O_WRONLY);
    ck_assert_int_eq(pwrite(file, "\1", 1, offsetof(struct segment_header, slots[1].sequence)), 1);
    close(file);
    ck_assert(read_frame() == SIMD_FAILED && strstr(error.message, "stays locked"));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, a_frame_is_new_once_and_outlives_its_world);
    tcase_add_test(tests, a_reader_follows_a_growing_segment);
    tcase_add_test(tests, a_revision_in_hand_is_not_copied_again);
    tcase_add_test(tests, selection_goes_by_name_owner_or_kind);
    tcase_add_test(tests, a_peeked_frame_is_intact_until_its_slot_is_reused);
    tcase_add_test(tests, waiting_ends_with_a_frame_or_the_time);
    tcase_add_test(tests, a_slot_that_stays_locked_is_damage_and_not_a_wait);
    tcase_add_loop_test(tests, a_damaged_frame_is_refused_and_the_last_one_kept, 0, DAMAGES);
}
