// The rules about bodies, pivots and scissors that span several keys.
#pragma once

#include "proto/error.h"
#include "proto/scene.h"

// Also finds the colliders of each pair of scissors.
bool tool_rules_apply(struct scene *scene, struct error *error);
