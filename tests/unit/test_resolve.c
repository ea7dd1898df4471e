// What solvers see of a scene.
#include "daemon/scene/resolve.h"
#include "tests/unit/unit.h"

#include <string.h>

#define MAP(...) collect(VALUE_MAP, (struct member[]){__VA_ARGS__, {0}})
#define NAMES(...) collect(VALUE_LIST, (struct member[]){__VA_ARGS__, {0}})
#define NAME(text) ((struct member){NULL, value_text(text, strlen(text))})

static struct value *collect(enum value_kind kind, const struct member *members) {
    uint32_t count = 0;
    while (members[count].value)
        count++;
    return value_collect(kind, members, count);
}

static struct value *grid(void) {
    return MAP({"nodes", value_numbers((double[]){2, 2}, 2)});
}

static struct value *ball(void) {
    return MAP({"sphere", MAP({"radius", value_scalar(VALUE_NUMBER, 1)})});
}

START_TEST(a_cloth_has_its_layer_and_ignores_just_what_it_lists) {
    struct value *cape =
        MAP({"grid", grid()}, {"ignore", NAMES(NAME("leg"), NAME("skirt"), NAME("arm"), NAME("leg"))},
            {"layer", value_scalar(VALUE_NUMBER, -3)});
    struct value *tree = MAP({"cloths", MAP({"cape", cape}, {"skirt", MAP({"grid", grid()})})},
                             {"colliders", MAP({"arm", ball()}, {"head", ball()}, {"leg", ball()})});
    struct scene scene;
    struct error error;
    ck_assert(resolve_scene(tree, NULL, &scene, &error));
    ck_assert_int_eq(scene.cloths[0].layer, -3);
    ck_assert_int_eq(scene.cloths[1].layer, 0);
    const char *const listed[] = {"arm", "leg", "skirt"}, *const unlisted[] = {"a", "head", "legs", "toe"};
    for (size_t k = 0; k < sizeof listed / sizeof *listed; k++) {
        ck_assert(cloth_def_ignores(&scene.cloths[0], listed[k]));
        ck_assert(!cloth_def_ignores(&scene.cloths[1], listed[k]));
    }
    for (size_t k = 0; k < sizeof unlisted / sizeof *unlisted; k++)
        ck_assert(!cloth_def_ignores(&scene.cloths[0], unlisted[k]));
    resolve_release(&scene);
    value_release(tree);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_cloth_has_its_layer_and_ignores_just_what_it_lists);
}
