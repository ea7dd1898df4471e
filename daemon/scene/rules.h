// What a scene must obey that no key can check by itself.
#pragma once

#include "daemon/scene/tree/value.h"
#include "proto/error.h"

// Checks a scene that has been filled from `tree`, and marks the fields that `publish` lists.
bool rules_apply(const struct value *tree, struct scene *scene, struct error *error);
