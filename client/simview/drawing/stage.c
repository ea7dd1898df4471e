#include "client/simview/drawing/stage.h"

#include "client/simview/drawing/fallen.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const float MOST_WIDENING = 2.5f; // a collider that would shrink the subject more is not framed
static const float MOST_GROWTH = 3;      // a subject that strays further is let go
static const float PLANE_RADII = 6;      // by then a plane has faded out

// One cloth's or collider's fields. Those that are drawn stand together in a frame, so that finding one takes
// no longer among thousands.
struct owner {
    struct simd_frame frame; // with only those fields
    const char *name;
    int name_bytes;
};

static bool owner_of(const struct simd_frame *frame, size_t index, const char *suffix, struct owner *owner) {
    const char *name = frame->fields[index].name;
    const size_t name_bytes = strcspn(name, ".");
    if (strcmp(name + name_bytes, suffix) != 0)
        return false;
    size_t first = index, end = index + 1;
    while (first > 0 && strncmp(frame->fields[first - 1].name, name, name_bytes + 1) == 0)
        first--;
    while (end < frame->field_count && strncmp(frame->fields[end].name, name, name_bytes + 1) == 0)
        end++;
    *owner =
        (struct owner){{.field_count = end - first, .fields = frame->fields + first}, name, (int)name_bytes};
    return true;
}

static const struct simd_field *field_of(const struct owner *owner, const char *suffix) {
    char name[2 * sizeof owner->frame.fields->name];
    snprintf(name, sizeof name, "%.*s%s", owner->name_bytes, owner->name, suffix);
    return simd_find(&owner->frame, name);
}

// NULL unless the field holds just that many.
static const float *floats_of(const struct owner *owner, const char *suffix, size_t count) {
    const struct simd_field *field = field_of(owner, suffix);
    return field && field->bytes == count * sizeof(float) ? field->data : NULL;
}

// Makes a body of the vertices from `first` on, if there are any.
static bool finish_body(struct stage *stage, enum body_kind kind, size_t first) {
    struct body body = {kind, first, stage->vertices.count - first, EMPTY_BOX, kind == BODY_CLOTH};
    for (size_t i = first; i < stage->vertices.count; i++)
        box_include(&body.box, ((const struct vertex *)stage->vertices.items)[i].position);
    return body.count == 0 || vector_append(&stage->bodies, &body, sizeof body, 1);
}

// Adds a cloth. Its render mesh stands in for it, except to show strain.
static bool add_cloth(struct stage *stage, const struct owner *cloth) {
    struct cloth_surface surface = {field_of(cloth, ".render.positions"),
                                    field_of(cloth, ".render.triangles"), field_of(cloth, ".render.normals"),
                                    .uvs = field_of(cloth, ".render.uvs")};
    if (stage->style.shows_strain || !surface.positions || !surface.triangles)
        surface = (struct cloth_surface){field_of(cloth, ".positions"),
                                         field_of(cloth, ".triangles"),
                                         field_of(cloth, ".normals"),
                                         field_of(cloth, ".uvs"),
                                         stage->style.shows_strain ? field_of(cloth, ".strain") : NULL,
                                         field_of(cloth, ".sewn")};
    const size_t first = stage->vertices.count;
    return !surface.positions ||
           (surface_add_cloth(&stage->vertices, &surface) && finish_body(stage, BODY_CLOTH, first));
}

static bool add_shape(struct vector *vertices, const struct owner *collider) {
    const float *sphere = floats_of(collider, ".sphere", 1), *capsule = floats_of(collider, ".capsule", 2);
    const float *size = floats_of(collider, ".box", 3);
    const struct simd_field *positions = field_of(collider, ".mesh.positions");
    const struct simd_field *triangles = field_of(collider, ".mesh.triangles");
    if (sphere)
        return surface_add_capsule(vertices, *sphere, 0);
    if (capsule)
        return surface_add_capsule(vertices, capsule[0], capsule[1]);
    if (size)
        return surface_add_box(vertices, vec_load(size));
    return !positions || !triangles || surface_add_mesh(vertices, positions, triangles);
}

// Puts the scope at a collider's pose, looking along its -z with its y up. The collider's own shape is not
// drawn, since the eye is inside it.
static void mount_scope(struct stage *stage, const float pose[7]) {
    struct vertex axes[2] = {{.normal = {0, 0, -1}}, {.normal = {0, 1, 0}}};
    surface_place(axes, 2, pose);
    stage->scope.is_found = true;
    stage->scope.place = axes[0].position;
    stage->scope.forward = axes[0].normal;
    stage->scope.top = axes[1].normal;
}

// Pins have a pose and no shape, so they add nothing; nor do planes, which come later.
static bool add_collider(struct stage *stage, const struct owner *collider) {
    const float *pose = floats_of(collider, ".pose", 7);
    const size_t first = stage->vertices.count;
    const char *scope = stage->style.scope;
    if (pose && scope && strncmp(scope, collider->name, collider->name_bytes) == 0 &&
        !scope[collider->name_bytes]) {
        mount_scope(stage, pose);
        return true;
    }
    if (pose && !add_shape(&stage->vertices, collider))
        return false;
    const size_t count = stage->vertices.count - first;
    if (count == 0)
        return true;
    struct vertex *vertices = (struct vertex *)stage->vertices.items + first;
    const bool is_cavity = field_of(collider, ".inside") != NULL;
    if (is_cavity)
        surface_turn_inwards(vertices, count);
    surface_place(vertices, count, pose);
    return finish_body(stage, is_cavity ? BODY_CAVITY : BODY_SOLID, first);
}

// The subject is the cloth nearest to the frame's first pose. Cloth that is above any pose may be lying on
// its collider, and has not fallen.
static float find_fallen_height(const struct stage *stage, const struct simd_frame *frame) {
    float height = -INFINITY;
    bool is_first = true;
    for (size_t i = 0; i < frame->field_count; i++) {
        struct owner owner;
        const float *pose = owner_of(frame, i, ".pose", &owner) ? floats_of(&owner, ".pose", 7) : NULL;
        if (!pose)
            continue;
        if (is_first)
            height =
                fallen_height(stage->vertices.items, stage->vertices.count, vec_load(pose), stage->style.up);
        height = fminf(height, vec_dot(vec_load(pose), stage->style.up));
        is_first = false;
    }
    return height;
}

// Shrinks the cloths' boxes to leave out what has fallen away. Call it when only the cloths have been added.
static void leave_out_fallen(struct stage *stage, const struct simd_frame *frame) {
    const struct vertex *vertices = stage->vertices.items;
    stage->fallen_height = find_fallen_height(stage, frame);
    struct body *bodies = stage->bodies.items;
    for (size_t i = 0; i < stage->bodies.count && stage->fallen_height > -INFINITY; i++) {
        bodies[i].box = EMPTY_BOX;
        for (size_t k = bodies[i].first; k < bodies[i].first + bodies[i].count; k++)
            if (!stage_has_fallen(stage, vertices[k].position))
                box_include(&bodies[i].box, vertices[k].position);
    }
}

// Returns a box round all that has been framed since the first frame, so that the lights do not jitter. It
// stops growing at MOST_GROWTH times its first size.
static struct box frame_steadily(struct stage *stage, struct box framed) {
    const struct box grown = box_union(stage->seen.framed, framed);
    if (stage->seen.most_diagonal == 0) {
        stage->seen.framed = framed;
        stage->seen.most_diagonal = MOST_GROWTH * box_diagonal(framed);
        stage->seen.ground_height = INFINITY;
    } else if (box_diagonal(grown) <= stage->seen.most_diagonal) {
        stage->seen.framed = grown;
    }
    return stage->seen.framed;
}

// Frames the subject, which is the cloth and the smoke's grid, and the colliders that do not widen it too
// much. Returns the box around all that is framed.
static struct box frame_subject(struct stage *stage) {
    struct body *bodies = stage->bodies.items;
    struct box subject = stage->smoke.grid;
    for (size_t i = 0; i < stage->bodies.count; i++)
        if (bodies[i].is_framed)
            subject = box_union(subject, bodies[i].box);
    struct box framed = subject, all = subject;
    for (size_t i = 0; i < stage->bodies.count; i++) {
        const float widened = box_diagonal(box_union(subject, bodies[i].box));
        bodies[i].is_framed |= box_is_empty(subject) || widened <= MOST_WIDENING * box_diagonal(subject);
        if (bodies[i].is_framed)
            framed = box_union(framed, bodies[i].box);
        all = box_union(all, bodies[i].box);
    }
    if (!(box_diagonal(framed) > 0 && isfinite(box_diagonal(framed))))
        framed = (struct box){{-0.5f, -0.5f, -0.5f}, {0.5f, 0.5f, 0.5f}};
    framed = frame_steadily(stage, framed);
    stage->centre = (framed.low + framed.high) / 2;
    stage->radius = box_diagonal(framed) / 2;
    stage->reach = box_diagonal(box_union(all, framed));
    return framed;
}

// Adds a square that stands for an infinite plane. Its grid lines are a power of ten of metres apart, and
// move with it. The spacing stays while the stage grows or shrinks tenfold, or the lines would jump in the
// middle of a film.
static bool add_square(struct stage *stage, enum body_kind kind, vec point, vec normal) {
    const vec nearest = stage->centre - normal * vec_dot(stage->centre - point, normal);
    const float decades = log10f(stage->radius / 2.5f);
    if (!(fabsf(decades - log10f(stage->seen.ruling)) < 1.5f))
        stage->seen.ruling = powf(10, roundf(decades));
    const size_t first = stage->vertices.count;
    return surface_add_square(&stage->vertices, nearest, normal, PLANE_RADII * stage->radius, point,
                              stage->seen.ruling) &&
           finish_body(stage, kind, first);
}

static bool add_plane(struct stage *stage, const struct owner *collider) {
    const float *pose = floats_of(collider, ".pose", 7), *normal = floats_of(collider, ".plane", 3);
    if (!pose || !normal)
        return true;
    struct vertex plane = {.normal =
                               vec_unit(vec_load(normal)) * (field_of(collider, ".inside") ? -1.0f : 1.0f)};
    surface_place(&plane, 1, pose);
    return add_square(stage, BODY_PLANE, plane.position, plane.normal);
}

// Adds a ground under everything, unless a plane or a cavity catches the shadows. It keeps clear of cloth,
// which would otherwise seem to rest on it.
static bool add_ground(struct stage *stage, struct box framed) {
    const struct body *bodies = stage->bodies.items;
    float height = vec_dot(framed.low, stage->style.up);
    for (size_t i = 0; i < stage->bodies.count; i++) {
        if (bodies[i].kind == BODY_PLANE || bodies[i].kind == BODY_CAVITY)
            return true;
        const float clearance = bodies[i].kind == BODY_CLOTH ? stage->radius / 4 : 0;
        if (!box_is_empty(bodies[i].box))
            height = fminf(height, vec_dot(bodies[i].box.low, stage->style.up) - clearance);
    }
    height = stage->seen.ground_height = fminf(stage->seen.ground_height, height - stage->radius / 1000);
    const vec below = stage->centre + stage->style.up * (height - vec_dot(stage->centre, stage->style.up));
    return add_square(stage, BODY_GROUND, below, stage->style.up);
}

static bool add_each(struct stage *stage, const struct simd_frame *frame, const char *suffix,
                     bool (*add)(struct stage *stage, const struct owner *owner)) {
    struct owner owner;
    for (size_t i = 0; i < frame->field_count; i++)
        if (owner_of(frame, i, suffix, &owner) && !add(stage, &owner))
            return false;
    return true;
}

bool stage_set(struct stage *stage, const struct simd_frame *frame) {
    stage->vertices.count = stage->bodies.count = 0;
    stage->scope.is_found = false;
    if (!volume_fill(&stage->smoke, frame, stage->style.opacity) ||
        !add_each(stage, frame, ".triangles", add_cloth))
        return false;
    leave_out_fallen(stage, frame);
    if (!add_each(stage, frame, ".pose", add_collider))
        return false;
    const struct box framed = frame_subject(stage);
    return add_each(stage, frame, ".plane", add_plane) && add_ground(stage, framed);
}

void stage_forget(struct stage *stage) {
    stage->seen.most_diagonal = stage->seen.ruling = 0;
    stage->smoke.opacity = 0;
}

void stage_destroy(struct stage *stage) {
    free(stage->vertices.items);
    free(stage->bodies.items);
    free(stage->smoke.texels.items);
    free(stage->smoke.glow.items);
}
