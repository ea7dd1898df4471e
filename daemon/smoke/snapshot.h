// The smoke's part of a snapshot.
#pragma once

#include "daemon/archive.h"
#include "daemon/smoke/smoke.h"

// Writes its state to the archive or reads it back, whichever the archive is for. False on failure.
bool smoke_archive(struct smoke *smoke, const struct scene *scene, struct archive *archive,
                   struct error *error);
