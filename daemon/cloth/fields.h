// What the cloth solver puts in frames. Both do what their namesakes in struct solver_type promise.
#pragma once

#include "daemon/cloth/cast.h"
#include "daemon/solver.h"

void cast_list_fields(const struct cast *cast, const struct scene *scene, field_visitor *visit,
                      void *context);
void cast_write_field(const struct cast *cast, const struct field *field, void *data);
