// The cloth solver's part of a snapshot; docs/snapshots.md lists the arrays. Both do what `save` and
// `load` in struct solver_type promise.
#pragma once

#include "daemon/archive.h"
#include "daemon/cloth/cast.h"

bool cast_save(const struct cast *cast, struct archive *archive, struct error *error);
bool cast_load(struct cast *cast, const struct scene *scene, struct archive *archive, struct error *error);
