#include "client/export/subject.h"

#include <stdio.h>
#include <string.h>

static const struct simd_field *find_part(const struct simd_frame *frame, const char *owner,
                                          const char *part) {
    char name[2 * sizeof frame->fields->name];
    snprintf(name, sizeof name, "%s.%s", owner, part);
    return simd_find(frame, name);
}

bool subject_cloth(const struct simd_frame *frame, const struct simd_field *field,
                   struct cloth_fields *cloth) {
    const char *part = strrchr(field->name, '.');
    if (!part || strcmp(part, ".positions") != 0)
        return false;
    *cloth = (struct cloth_fields){.positions = field};
    memcpy(cloth->name, field->name, (size_t)(part - field->name));
    cloth->normals = find_part(frame, cloth->name, "normals");
    cloth->triangles = find_part(frame, cloth->name, "triangles");
    cloth->uvs = find_part(frame, cloth->name, "uvs");
    cloth->velocities = find_part(frame, cloth->name, "velocities");
    cloth->strain = find_part(frame, cloth->name, "strain");
    return cloth->triangles;
}

bool subject_smoke(const struct simd_frame *frame, struct smoke_fields *smoke) {
    *smoke = (struct smoke_fields){.density = simd_find(frame, "smoke.density"),
                                   .placement = simd_find(frame, "smoke.placement"),
                                   .temperature = simd_find(frame, "smoke.temperature"),
                                   .velocity = simd_find(frame, "smoke.velocity"),
                                   .color = simd_find(frame, "smoke.color"),
                                   .fuel = simd_find(frame, "smoke.fuel"),
                                   .flame = simd_find(frame, "smoke.flame")};
    return smoke->density && smoke->placement;
}
