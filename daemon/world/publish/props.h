// The fields that come straight from the scene: poses of pins and colliders, and colliders' shapes.
#pragma once

#include "daemon/solvers/solver.h"

void props_list_fields(const struct scene *scene, field_visitor *visit, void *context);
void props_write_field(const struct scene *scene, const struct field *field, void *data);
