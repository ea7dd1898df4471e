#include "client/lib/document.h"
#include "proto/schema.h"
#include "tests/unit/unit.h"

#include <stdio.h>

struct example {
    const char *text, *outcome;
};

// The outcome is what the daemon would be sent, as msgpack-c prints it.
static const struct example scenes[] = {
    {"a: [1e-1, -2, +.5, 0x1F, 0o17, 017, 1_000, -.inf, 1e, '1']",
     "{\"a\"=>[0.100000, -2, 0.500000, 31, 15, 17, \"1_000\", -inf, \"1e\", \"1\"]}"},
    {"a: [true, FALSE, no, ~, Null, !!str 5]\nb:",
     "{\"a\"=>[true, false, \"no\", nil, nil, \"5\"], \"b\"=>nil}"},
    {"name: 007\ncloths: {1: 1, null: ~}", "{\"name\"=>\"007\", \"cloths\"=>{\"1\"=>1, \"null\"=>nil}}"},
    {"pins: {p: {cloth: null, parent: null}}", "{\"pins\"=>{\"p\"=>{\"cloth\"=>\"null\", \"parent\"=>nil}}}"},
    {"timeline: [{patch: {pins: {name: {parent: 1e3}}}}]",
     "{\"timeline\"=>[{\"patch\"=>{\"pins\"=>{\"name\"=>{\"parent\"=>\"1e3\"}}}}]}"},
    {"a: &x {p: 1, q: 2}\nb: {<<: [*x, {q: 9, r: 3}], p: 4}",
     "{\"a\"=>{\"p\"=>1, \"q\"=>2}, \"b\"=>{\"p\"=>4, \"q\"=>2, \"r\"=>3}}"},
    {"a: [&x 1, *x, &x 2, *x]", "{\"a\"=>[1, 1, 2, 2]}"},
    {"\xef\xbb\xbf---\r\na: 1 # note\r\n---\r\n", "{\"a\"=>1}"},
    {"\t{\n\t\"a\":\t\"\\ud83d\\uDE00 \\\\ud83d\\\\ude00\\/\"\n}\n\t\n", "{\"a\"=>\"😀 \\ud83d\\ude00/\"}"},
};

static const struct example refusals[] = {
    {"", "s is empty"},
    {"# only a comment\n", "s is empty"},
    {"a: 1\n---\nb: 2", "s:2: a second document"},
    {"a:\n  b: 1\n  c: 2\n  'b': 3", "s:4: duplicate key 'b'; the first is on line 2"},
    {"a:\n\tb: 1", "s:2: YAML is indented with spaces"},
    {"a: 1\nb: caf\xe9\n", "s:2: "},
    {"a: [1,\nb: {", "s:3: "},
    {"a: &x [*x]", "s:1: no anchor &x"},
    {"a: {<<: 1}", "s:1: << takes a map"},
    {"[a]: 1", "s:1: a key must be text"},
    {"a: !include b", "s:1: unknown tag !include"},
    {"a: \"\\0\"", "s:1: text cannot hold a zero byte"},
    {"[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[", "s:1: lists and maps are nested"},
    {"a: &a [[[[[[[[[[[[[[[[1]]]]]]]]]]]]]]]]\nb: [[[[[[[[[[[[[[[[*a]]]]]]]]]]]]]]]]",
     "s:2: lists and maps are nested"},
};

static struct document document;
static struct node root;
static struct simd_error error;

static bool parse(const char *text) {
    return document_parse(&document, "s", text, strlen(text), &root, &error);
}

static void tear_down(void) {
    document_destroy(&document);
}

START_TEST(scalars_take_their_types_from_their_spelling_and_the_schema) {
    struct vector packed = {0};
    ck_assert_msg(parse(scenes[_i].text), "%s", error.message);
    ck_assert(node_pack(&root, &scene_key, &packed));
    msgpack_unpacked unpacked;
    msgpack_unpacked_init(&unpacked);
    ck_assert(msgpack_unpack_next(&unpacked, packed.items, packed.count, NULL) == MSGPACK_UNPACK_SUCCESS);
    char printed[256];
    msgpack_object_print_buffer(printed, sizeof printed, unpacked.data);
    ck_assert_str_eq(printed, scenes[_i].outcome);
    msgpack_unpacked_destroy(&unpacked);
    free(packed.items);
}
END_TEST

START_TEST(bad_text_is_refused_with_its_line) {
    ck_assert(!parse(refusals[_i].text));
    ck_assert_msg(strstr(error.message, refusals[_i].outcome) == error.message, "%s", error.message);
}
END_TEST

START_TEST(aliases_cannot_expand_without_bound) {
    char text[2048] = "k0: &k0 [1, 1]\n";
    for (int i = 1; i < 25; i++)
        sprintf(text + strlen(text), "k%d: &k%d [*k%d, *k%d, *k%d]\n", i, i, i - 1, i - 1, i - 1);
    ck_assert(!parse(text) && strstr(error.message, "aliases expand"));
}
END_TEST

START_TEST(a_path_leads_to_its_line) {
    ck_assert(parse("a:\n  b: 1\n  b.c: 2\nlist:\n  - x: 1\n  - x: 2\n    y: 3\n"));
    ck_assert_uint_eq(node_line_of(&root, "a.b"), 2);
    ck_assert_uint_eq(node_line_of(&root, "a.b.c"), 3);
    ck_assert_uint_eq(node_line_of(&root, "list.1.y"), 7);
    ck_assert_uint_eq(node_line_of(&root, "list.1.absent"), 6);
    ck_assert_uint_eq(node_line_of(&root, "list.9"), 4);
    ck_assert_uint_eq(node_line_of(&root, "absent"), 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, NULL, tear_down);
    tcase_add_loop_test(tests, scalars_take_their_types_from_their_spelling_and_the_schema, 0,
                        sizeof scenes / sizeof *scenes);
    tcase_add_loop_test(tests, bad_text_is_refused_with_its_line, 0, sizeof refusals / sizeof *refusals);
    tcase_add_test(tests, aliases_cannot_expand_without_bound);
    tcase_add_test(tests, a_path_leads_to_its_line);
}
