// The cloth solver's part of a snapshot; docs/snapshots.md lists the arrays. Both do what `save` and
// `load` in struct solver_type promise.
#pragma once

#include "daemon/archive.h"
#include "daemon/cloth/cast.h"

bool cast_save(const struct cast *cast, struct archive *archive, struct error *error);
bool cast_load(struct cast *cast, const struct scene *scene, struct archive *archive, struct error *error);

// Writes or reads, by vertex, the first `columns` floats of a quad that each node has on the device.
bool cloth_archive_quads(const struct cloth *cloth, struct quad *on_device, const char *name, size_t columns,
                         struct archive *archive, struct error *error);
