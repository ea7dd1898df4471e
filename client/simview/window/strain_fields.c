#include "client/simview/window/strain_fields.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef char field_name[sizeof((struct simd_field){0}.name)];

static void name_strain(field_name name, const char *sibling) {
    snprintf(name, sizeof(field_name), "%.*s.strain", (int)strcspn(sibling, "."), sibling);
}

const char *strain_missing(const struct simd_frame *frame, size_t *next) {
    size_t first = 0;
    for (next = next ? next : &first; *next < frame->field_count;) {
        const char *name = frame->fields[(*next)++].name;
        field_name strain;
        name_strain(strain, name);
        if (strcmp(name + strcspn(name, "."), ".triangles") == 0 && !simd_find(frame, strain))
            return name;
    }
    return NULL;
}

static bool is_among(const struct vector *names, const char *name) {
    for (size_t i = 0; i < names->count; i++)
        if (strcmp(((field_name *)names->items)[i], name) == 0)
            return true;
    return false;
}

static bool add_name(struct vector *names, const char *name) {
    if (is_among(names, name))
        return true;
    char *place = vector_extend(names, sizeof(field_name), 1);
    return place && snprintf(place, sizeof(field_name), "%s", name) > 0;
}

// The scene's `publish` list, less the names in `except`.
static bool fetch_list(struct vector *names, struct remote *remote, const struct vector *except) {
    struct simd_message *scene = remote_await(remote, remote_send(remote, "world.scene", "{}"));
    const struct simd_value *list = scene ? simd_get(scene->value, "publish") : NULL;
    bool ok = scene != NULL;
    for (size_t i = 0; ok && i < simd_count(list); i++)
        ok =
            is_among(except, simd_text(simd_item(list, i))) || add_name(names, simd_text(simd_item(list, i)));
    simd_message_free(scene);
    return ok;
}

static void send_list(const struct vector *names, struct remote *remote) {
    struct node *items = calloc(names->count + 1, sizeof *items);
    if (!items)
        return;
    for (size_t i = 0; i < names->count; i++)
        items[i] = node_scalar(NODE_TEXT, ((field_name *)names->items)[i]);
    struct pair publish = {"publish", .value = {NODE_LIST, .count = names->count, .items = items}};
    if (names->count == 0)
        publish.value = node_scalar(NODE_PLAIN, "null");
    remote_patch(remote, (struct node){NODE_MAP, .count = 1, .entries = &publish});
    free(items);
}

void strain_ask(struct vector *added, struct remote *remote, const struct simd_frame *frame) {
    struct vector names = {0};
    bool ok = strain_missing(frame, NULL) && fetch_list(&names, remote, &(struct vector){0});
    const size_t listed = names.count;
    size_t next = 0;
    for (const char *cloth; ok && (cloth = strain_missing(frame, &next));) {
        field_name name;
        name_strain(name, cloth);
        ok = is_among(&names, name) || (add_name(&names, name) && add_name(added, name));
    }
    if (ok && names.count > listed)
        send_list(&names, remote);
    free(names.items);
}

void strain_withdraw(struct vector *added, struct remote *remote) {
    struct vector names = {0};
    if (added->count > 0 && fetch_list(&names, remote, added)) {
        send_list(&names, remote);
        added->count = 0;
    }
    free(names.items);
}
