// What the schema cannot say of values by vertex, flat rest shapes and seams.
#pragma once

#include "daemon/scene/tree/value.h"
#include "proto/error.h"

bool garment_rules_check(const struct value *tree, const struct scene *scene, struct error *error);
