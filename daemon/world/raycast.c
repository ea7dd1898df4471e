#include "daemon/world/raycast.h"

#include "daemon/geometry/closest.h"

#include <stdio.h>
#include <string.h>

static const struct frame_field *find_positions(const struct frame_header *frame, const char *cloth) {
    char name[2 * FIELD_NAME_BYTES];
    snprintf(name, sizeof name, "%s.positions", cloth);
    const struct frame_field *field = frame->fields;
    while (strcmp(field->name, name) != 0)
        field++;
    return field;
}

static void cast_at_cloth(const struct frame_header *frame, const struct frame_field *field,
                          const double origin[3], point direction, struct pick *best) {
    struct pick pick = {0};
    memcpy(pick.cloth, field->name, strcspn(field->name, "."));
    const float(*positions)[3] =
        (const void *)((const char *)frame + find_positions(frame, pick.cloth)->offset);
    const uint32_t(*triangles)[3] = (const void *)((const char *)frame + field->offset);
    for (; pick.triangle < field->shape[0]; pick.triangle++) {
        const uint32_t *vertices = triangles[pick.triangle];
        point corners[3];
        float weights[3];
        for (int k = 0; k < 3; k++) {
            const float *place = positions[vertices[k]];
            corners[k] = point_between(origin, (double[]){place[0], place[1], place[2]});
        }
        pick.distance = line_meets_triangle((point){0}, direction, corners, weights);
        if (!(pick.distance >= 0 && pick.distance < best->distance))
            continue;
        *best = pick;
        best->vertex = vertices[weights[0] >= greater(weights[1], weights[2]) ? 0
                                : weights[1] >= weights[2]                    ? 1
                                                                              : 2];
        for (int k = 0; k < 3; k++) {
            best->weights[k] = weights[k];
            best->point[k] = origin[k] + direction[k] * pick.distance;
        }
    }
}

bool raycast(const struct frame_header *frame, const double origin[3], const double direction[3],
             struct pick *pick) {
    const double length = hypot(hypot(direction[0], direction[1]), direction[2]);
    const point unit =
        point_of((double[]){direction[0] / length, direction[1] / length, direction[2] / length});
    pick->distance = INFINITY;
    for (const struct frame_field *field = frame->fields; field < frame->fields + frame->field_count; field++)
        if (strcmp(strchr(field->name, '.'), ".triangles") == 0)
            cast_at_cloth(frame, field, origin, unit, pick);
    return pick->distance < INFINITY;
}
