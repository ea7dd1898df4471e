#include "client/loader/base/file.h"
#include "client/loader/formats/obj.h"
#include "tests/unit/unit.h"

#include <stdio.h>

#define SQUARE "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"

static const char *const spellings_of_a_square[] = {
    SQUARE "f 1 2 3 4",
    SQUARE "f -4 -3 -2 -1\n",
    SQUARE "vn 0 0 1\nf 1//1 2//1 3//1 4//1\n",
    SQUARE "f 1/1/1 2/2/1 3/3/1 4/4/1\n",
    "f 1 2 3 4\n" SQUARE,
    "v 0 0 0\rv 1 0 0\rv 1 1 0\rv 0 1 0\rf 1 2 3 4\r",
    "mtllib absent.mtl\r\n\r\no caf\xe9\r\n v 0 0 0\r\nv\t1. 0 0\r\nV 1e0 +1 -0\r\nv 0 1 0 \r\nf 1 2 3 4 "
    "\r\n\x1a",
    "v 0 0 0 1\nv 1 0 0 .5 .5 .5\nv 1 1 0# note\n# C:\\folder\\\nv 0 1 0\nf 1 2 \\\n3\\ \r\n 4\n",
    "v 0 0 0\nv 1 0 0\nv 1 1 0\nf -3 -2 -1\n" BYTE_ORDER_MARK "v 0 1 0\nl 1 2\ns off\nf 1 3 -1\n",
};

static const struct {
    const char *text, *message;
} refusals[] = {
    {"v 0 0 0\r\nv 0,5 1 1\r\n", "m.obj:2: '0,5' is not a number: write a decimal point"},
    {"v 1 1 nan\n", "m.obj:1: a vertex is not finite"},
    {"v 1 1 1e39\n", "m.obj:1: a vertex is not finite"},
    {"v 1 \\\n1\nv 1 1 1", "m.obj:2: expected 3 numbers, not 2"},
    {"v\xc2\xa0"
     "1 1 1\n",
     "m.obj:1: 'v\xc2\xa0"
     "1' is not an OBJ statement"},
    {SQUARE "f 1 2 5\n", "m.obj:5: there is no vertex 5"},
    {SQUARE "f 0 1 2\n", "m.obj:5: there is no vertex 0"},
    {SQUARE "f -5 1 2\n", "m.obj:5: there is no vertex -5"},
    {SQUARE "f 1 2 4294967297\n", "m.obj:5: there is no vertex 4294967297"},
    {SQUARE "f 1 2 3.0\n", "m.obj:5: '3.0' is not a corner"},
    {SQUARE "vt 0 0\nf 1/1 2/2 3/1\n", "m.obj:6: there is no texture coordinate 2"},
    {SQUARE "f 1 2\n", "m.obj:5: a face needs 3 corners"},
};

static struct mesh mesh;
static struct simd_error error;

static bool parse(const char *text) {
    return obj_parse("m.obj", text, strlen(text), &mesh, &error);
}

static void tear_down(void) {
    mesh_destroy(&mesh);
    mesh = (struct mesh){0};
}

START_TEST(every_spelling_gives_the_same_square) {
    static const float positions[12] = {0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0};
    static const uint32_t triangles[6] = {0, 1, 2, 0, 2, 3};
    ck_assert_msg(parse(spellings_of_a_square[_i]), "%s", error.message);
    ck_assert(mesh.positions.count == 4 && mesh.triangles.count == 2 && !mesh.has_uvs);
    for (int i = 0; i < 12; i++)
        ck_assert_float_eq(((const float *)mesh.positions.items)[i], positions[i]);
    ck_assert_mem_eq(mesh.triangles.items, triangles, sizeof triangles);
}
END_TEST

START_TEST(uvs_belong_to_corners_and_split_no_vertex) {
    static const float uvs[12] = {0.25f, 0, 0.5f, 1, 0.25f, 0, 0.5f, 1, 0.5f, 1, 0.25f, 0};
    ck_assert(parse(SQUARE "vt .25\nvt .5 1 0\nf 1/1 2/2 3/1\nf 1/-1/7 3/2/7 4/-2/7\n"));
    ck_assert(mesh.has_uvs && mesh.positions.count == 4);
    ck_assert_mem_eq(mesh.uvs.items, uvs, sizeof uvs);
}
END_TEST

// A comb of area 7 with a corner in the middle of one edge, started from each of its corners in turn.
enum { COMB_CORNERS = 9 };

START_TEST(a_concave_face_is_covered_once_and_keeps_its_winding) {
    char text[256] = "v 0 0 5\nv 2 0 5\nv 3 0 5\nv 3 3 5\nv 2 3 5\nv 2 1 5\nv 1 1 5\nv 1 3 5\nv 0 3 5\nf";
    for (int i = 0; i < COMB_CORNERS; i++)
        sprintf(text + strlen(text), " %d", (i + _i) % COMB_CORNERS + 1);
    ck_assert(parse(text) && mesh.triangles.count == COMB_CORNERS - 2);
    const float(*points)[3] = mesh.positions.items;
    float total = 0;
    for (size_t i = 0; i < mesh.triangles.count; i++) {
        const uint32_t *corner = (const uint32_t *)mesh.triangles.items + 3 * i;
        const float *a = points[corner[0]], *b = points[corner[1]], *c = points[corner[2]];
        const float area = ((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])) / 2;
        ck_assert_float_gt(area, 0);
        total += area;
    }
    ck_assert_float_eq(total, 7);
}
END_TEST

START_TEST(a_bad_file_is_refused_with_its_line) {
    ck_assert(!parse(refusals[_i].text));
    ck_assert_msg(strstr(error.message, refusals[_i].message) == error.message, "%s", error.message);
}
END_TEST

START_TEST(a_zero_byte_does_not_end_the_file_quietly) {
    static const char text[] = SQUARE "f 1 2 3\n\0f 1 3 4\n";
    ck_assert(!obj_parse("m.obj", text, sizeof text - 1, &mesh, &error) &&
              strstr(error.message, "m.obj:6: "));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, NULL, tear_down);
    tcase_add_loop_test(tests, every_spelling_gives_the_same_square, 0,
                        sizeof spellings_of_a_square / sizeof *spellings_of_a_square);
    tcase_add_test(tests, uvs_belong_to_corners_and_split_no_vertex);
    tcase_add_loop_test(tests, a_concave_face_is_covered_once_and_keeps_its_winding, 0, COMB_CORNERS);
    tcase_add_loop_test(tests, a_bad_file_is_refused_with_its_line, 0, sizeof refusals / sizeof *refusals);
    tcase_add_test(tests, a_zero_byte_does_not_end_the_file_quietly);
}
