// What the cloth solver puts in frames. Both do what their namesakes in struct solver_type promise.
#pragma once

#include "daemon/cloth/system.h"
#include "daemon/solvers/solver.h"

void system_list_fields(const struct particle_system *system, const struct scene *scene, field_visitor *visit,
                        void *context);
void system_write_field(const struct particle_system *system, const struct field *field, void *data);
