#include "daemon/scene/resolve.h"

#include "daemon/geometry/pose.h"
#include "daemon/list.h"
#include "daemon/scene/rules.h"
#include "daemon/scene/tree/path.h"
#include "proto/materials.h"
#include "proto/schema.h"
#include "proto/spelling.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct resolver {
    const struct value *tree, *old_tree;
    struct error *error;
};

// The structs of one section, such as the cloths.
struct objects {
    char *first;
    uint32_t count;
};

static struct objects objects_of(const struct key *section, const void *scene) {
    struct objects objects;
    memcpy(&objects.first, (const char *)scene + section->offset, sizeof objects.first);
    memcpy(&objects.count, (const char *)scene + section->count_offset, sizeof objects.count);
    return objects;
}

static int compare_names(const void *name, const void *object) {
    return strcmp(name, object);
}

static char *find_object(const struct key *section, const void *scene, const char *name) {
    const struct objects objects = objects_of(section, scene);
    return objects.count ? bsearch(name, objects.first, objects.count, section->item_bytes, compare_names)
                         : NULL;
}

static void store_32(void *member, int32_t number) {
    memcpy(member, &number, sizeof number);
}

static double number_at(const struct key *key, const struct value *value, uint32_t index) {
    if (!value)
        return key->fallback[index];
    if (value->kind == VALUE_TEXT)
        return key->word_means;
    return value->kind == VALUE_LIST ? value->members[index].value->number : value->number;
}

static void fill_rotation(const struct key *key, const struct value *value, double rotation[4]) {
    struct pose pose = pose_identity;
    if (value && value->count == 4) {
        double squared = 0;
        for (uint32_t k = 0; k < 4; k++)
            squared += number_at(key, value, k) * number_at(key, value, k);
        for (uint32_t k = 0; k < 4; k++)
            pose.rotation[k] = number_at(key, value, k) / sqrt(squared);
    }
    for (uint32_t axis = 0; value && value->count == 3 && axis < 3; axis++) {
        const double half_angle = number_at(key, value, axis) * M_PI / 360;
        struct pose turn = {.rotation[3] = cos(half_angle)};
        turn.rotation[axis] = sin(half_angle);
        pose = pose_compose(&turn, &pose);
    }
    memcpy(rotation, pose.rotation, sizeof pose.rotation);
}

// For the keys that cannot fail. `value` is NULL if the key is absent.
static void fill_leaf(const struct key *key, const struct value *value, void *member) {
    switch (key->type) {
    case KEY_BOOL:
        *(bool *)member = number_at(key, value, 0) != 0;
        break;
    case KEY_NUMBER:
        for (uint32_t k = 0; (value || !key->from_preset) && k < key_numbers(key); k++)
            ((double *)member)[k] = number_at(key, value, k);
        break;
    case KEY_INTEGER:
        for (uint32_t k = 0; k < key_numbers(key); k++)
            store_32((int32_t *)member + k, (int32_t)number_at(key, value, k));
        break;
    case KEY_ROTATION:
        fill_rotation(key, value, member);
        break;
    case KEY_CHOICE:
        store_32(member, value ? key_choice_index(key, value->text) : 0);
        break;
    case KEY_MATERIAL:
        *(struct fabric *)member = materials[value ? key_choice_index(key, value->text) : 0].fabric;
        break;
    case KEY_NAME:
        snprintf(member, NAME_SIZE, "%s", value ? value->text : "");
        break;
    case KEY_FLOATS:
    case KEY_INDICES:
        *(struct array *)member = value && value->count ? value_view(value) : (struct array){0};
        break;
    default:
        break;
    }
}

// Whether a tree has an object of this name in a section that the reference may point into.
static bool has_target(const struct value *tree, const struct key *reference, const char *name) {
    return value_get(value_get(tree, reference->section), name) ||
           (reference->other_section && value_get(value_get(tree, reference->other_section), name));
}

static void offer_names(struct suggestion *suggestion, const struct value *section, const char *except) {
    for (uint32_t k = 0; section && k < section->count; k++)
        if (strcmp(section->members[k].name, except) != 0)
            suggestion_offer(suggestion, section->members[k].name);
}

// `owner` is the object that holds the reference, and is never suggested from the other section.
static bool refuse_unknown_name(const struct resolver *resolver, const struct key *reference,
                                const char *name, const char *owner, const struct path *path) {
    struct suggestion suggestion = {.text = name};
    offer_names(&suggestion, value_get(resolver->tree, reference->section), "");
    const char *other = reference->other_section;
    if (other)
        offer_names(&suggestion, value_get(resolver->tree, other), owner);
    char sections[64];
    snprintf(sections, sizeof sections, "%s%s%s", reference->section, other ? " or " : "",
             other ? other : "");
    if (!suggestion_is_near(&suggestion))
        return FAIL_AT(path, resolver->error, ERROR_INVALID, "\"%s\" is not among the %s", name, sections);
    return FAIL_AT(path, resolver->error, ERROR_INVALID, "\"%s\" is not among the %s; did you mean \"%s\"?",
                   name, sections, suggestion.nearest);
}

static int32_t index_of_target(const struct value *tree, const struct key *reference, const char *name) {
    const struct value *section = value_get(tree, reference->section);
    const int32_t index = value_find(section, name);
    if (index >= 0 || !reference->other_section)
        return index;
    const int32_t other = value_find(value_get(tree, reference->other_section), name);
    return other < 0 || !section ? other : other + (int32_t)section->count;
}

static bool fill_reference(const struct resolver *resolver, const struct key *key, const struct value *name,
                           void *member, const struct path *path) {
    const int32_t index = name ? index_of_target(resolver->tree, key, name->text) : -1;
    store_32(member, index);
    if (!name || index >= 0)
        return true;
    const struct path *owner = path;
    assert(path->parent); // no key of the scene itself refers to an object
    while (owner->parent->parent)
        owner = owner->parent;
    if (!has_target(resolver->old_tree, key, name->text))
        return refuse_unknown_name(resolver, key, name->text, owner->name, path);
    if (owner == path) // it is in no named object
        return FAIL_AT(path, resolver->error, ERROR_INVALID,
                       "the patch removes \"%s\", so remove or change %s.%s too", name->text,
                       path->parent->name, key->name);
    const char *kind = key_child(&scene_key, owner->parent->name)->item->name;
    const bool is_nested = owner != path->parent;
    return FAIL_AT(path, resolver->error, ERROR_INVALID,
                   "the patch removes \"%s\", so remove the %s \"%s\" too, or change its %s%s%s", name->text,
                   kind, owner->name, is_nested ? path->parent->name : "", is_nested ? "." : "", key->name);
}

static int compare_texts(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

// The tree keeps the list as it was written, so the sorted one is a copy, which resolve_release() frees.
static bool fill_names(const struct resolver *resolver, const struct key *key, const struct value *list,
                       struct names *names, const struct path *path) {
    assert(path->parent); // only a named object refers to others
    if (!NEW(names->items, list->count))
        return FAIL_OUT_OF_MEMORY(resolver->error);
    for (uint32_t k = 0; k < list->count; k++) {
        const char *name = names->items[names->count++] = list->members[k].value->text;
        const struct path item = {path, NULL, k};
        if (has_target(resolver->tree, key->item, name))
            continue;
        if (!has_target(resolver->old_tree, key->item, name))
            return refuse_unknown_name(resolver, key->item, name, path->parent->name, &item);
        return FAIL_AT(&item, resolver->error, ERROR_INVALID,
                       "the patch removes \"%s\", so take it out of the %s list of \"%s\" too", name,
                       key->name, path->parent->name);
    }
    qsort(names->items, names->count, sizeof *names->items, compare_texts);
    return true;
}

static bool refuse_without_one_of(const struct key *key, const struct path *path, struct error *error) {
    char list[128] = "";
    for (const struct key *member = key->members; member->name; member++) {
        const size_t used = strlen(list);
        if (member->one_of)
            snprintf(list + used, sizeof list - used, "%s%s", used ? ", " : "", member->name);
    }
    return FAIL_AT(path, error, ERROR_INVALID, "each %s needs one of: %s", key->name, list);
}

static bool fill(const struct resolver *resolver, const struct key *key, const struct value *value,
                 char *base, const struct path *path);

static bool fill_map(const struct resolver *resolver, const struct key *key, const struct value *map,
                     char *base, const struct path *path) {
    bool wants_one = false, has_one = false;
    for (const struct key *member = key->members; member->name; member++) {
        const struct value *value = value_get(map, member->name);
        wants_one |= member->one_of && !member->may_lack;
        has_one |= member->one_of && value;
        if (!fill(resolver, member, value, base, &(struct path){path, member->name, 0}))
            return false;
    }
    return has_one || !wants_one || refuse_without_one_of(key, path, resolver->error);
}

static bool fill_objects(const struct resolver *resolver, const struct key *key, const struct value *map,
                         char *scene, const struct path *path) {
    if (map->count > MAX_OBJECTS)
        return FAIL_AT(path, resolver->error, ERROR_LIMIT, "a scene may have at most %d %s, not %u",
                       MAX_OBJECTS, key->name, map->count);
    char *objects = calloc(map->count + 1, key->item_bytes);
    if (!objects)
        return FAIL_OUT_OF_MEMORY(resolver->error);
    memcpy(scene + key->offset, &objects, sizeof objects);
    store_32(scene + key->count_offset, (int32_t)map->count);
    for (uint32_t k = 0; k < map->count; k++, objects += key->item_bytes) {
        const struct member *object = &map->members[k];
        memcpy(objects, object->name, strlen(object->name));
        if (!fill_map(resolver, key->item, object->value, objects, &(struct path){path, object->name, 0}))
            return false;
    }
    return true;
}

// `base` is the struct that the key's map fills.
static bool fill(const struct resolver *resolver, const struct key *key, const struct value *value,
                 char *base, const struct path *path) {
    if (!value && key->required)
        return FAIL_AT(path, resolver->error, ERROR_INVALID, "%s is missing", key->name);
    if (value && key->given_offset)
        *(bool *)(base + key->given_offset) = true;
    if (value && key->kind_offset)
        store_32(base + key->kind_offset, (int32_t)key->kind);
    if (key->type == KEY_MAP)
        return (!value && !key->standing) || fill_map(resolver, key, value, base + key->offset, path);
    if (key->type == KEY_OBJECTS)
        return !value || fill_objects(resolver, key, value, base, path);
    if (key->type == KEY_REFERENCE)
        return fill_reference(resolver, key, value, base + key->offset, path);
    if (key->type == KEY_NAMES)
        return !value || fill_names(resolver, key, value, (struct names *)(base + key->offset), path);
    fill_leaf(key, value, base + key->offset);
    return true;
}

bool resolve_scene(const struct value *tree, const struct value *old_tree, struct scene *scene,
                   struct error *error) {
    memset(scene, 0, sizeof *scene);
    return fill_map(&(struct resolver){tree, old_tree, error}, &scene_key, tree, (char *)scene, NULL) &&
           rules_apply(tree, scene, error);
}

static void release_objects(const struct key *section, struct objects objects) {
    for (const struct key *key = section->item->members; key->name; key++)
        for (uint32_t k = 0; key->type == KEY_NAMES && k < objects.count; k++)
            free(((struct names *)(objects.first + k * section->item_bytes + key->offset))->items);
    free(objects.first);
}

void resolve_release(struct scene *scene) {
    for (const struct key *key = scene_key.members; key->name; key++)
        if (key->type == KEY_OBJECTS)
            release_objects(key, objects_of(key, scene));
}

void *resolve_locate(const struct scene *scene, const char *const *names, uint32_t depth) {
    const struct key *key = &scene_key;
    char *base = (char *)scene;
    for (uint32_t k = 0; k < depth && base; k++) {
        const struct key *child = key_child(key, names[k]);
        if (key->type == KEY_OBJECTS)
            base = find_object(key, scene, names[k]);
        else if (child->type != KEY_OBJECTS)
            base += child->offset;
        key = child;
    }
    return base;
}

static bool same_array(const struct key *key, const struct array *a, const struct array *b) {
    return a->rows == b->rows && (a->revision == b->revision ||
                                  memcmp(a->data, b->data, sizeof(float) * key->count * a->rows) == 0);
}

static bool same_leaf(const struct key *key, const void *a, const void *b) {
    bool same = true;
    switch (key->type) {
    case KEY_FLOATS:
    case KEY_INDICES:
        return same_array(key, a, b);
    case KEY_NAME:
        return strcmp(a, b) == 0;
    case KEY_BOOL:
        return *(const bool *)a == *(const bool *)b;
    case KEY_NUMBER:
    case KEY_ROTATION:
        for (uint32_t k = 0; k < key_numbers(key); k++)
            same = same && ((const double *)a)[k] == ((const double *)b)[k];
        return same;
    default:
        return memcmp(a, b, sizeof(int32_t) * key_numbers(key)) == 0;
    }
}

// `previous` and `next` are the structs that the key's map fills.
static bool check_fixed(const struct key *key, bool is_fixed, const char *previous, const char *next,
                        const struct path *path, struct error *error) {
    is_fixed |= key->change == CHANGE_FIXED;
    if (key->type == KEY_OBJECTS) {
        const struct objects objects = objects_of(key, next);
        for (uint32_t k = 0; k < objects.count; k++) {
            const char *object = objects.first + k * key->item_bytes,
                       *old = find_object(key, previous, object);
            if (old && !check_fixed(key->item, false, old, object, &(struct path){path, object, 0}, error))
                return false;
        }
        return true;
    }
    previous += key->offset, next += key->offset;
    for (const struct key *member = key->members; member && member->name; member++)
        if (!check_fixed(member, is_fixed, previous, next, &(struct path){path, member->name, 0}, error))
            return false;
    return !is_fixed || key->members || same_leaf(key, previous, next) ||
           FAIL_AT(path, error, ERROR_INVALID, "%s is fixed at creation, and a patch cannot change it",
                   key->name);
}

bool resolve_check_fixed(const struct scene *previous, const struct scene *next, struct error *error) {
    struct scene before = *previous;
    if (!previous->smoke.cells[0] || !next->smoke.cells[0]) // the smoke may come and go whole
        before.smoke = next->smoke;
    return check_fixed(&scene_key, false, (const char *)&before, (const char *)next, NULL, error);
}

bool resolve_check_later(const struct scene *scene, const struct value *patch, struct error *error) {
    struct scene patched = *scene;
    for (uint32_t k = 0; k < patch->count; k++) {
        const struct key *key = key_child(&scene_key, patch->members[k].name);
        if (key->change != CHANGE_FIXED)
            continue;
        fill_leaf(key, value_get(patch, key->name), (char *)&patched + key->offset);
        if (!check_fixed(key, true, (const char *)scene, (const char *)&patched,
                         &(struct path){NULL, key->name, 0}, error))
            return false;
    }
    return true;
}
