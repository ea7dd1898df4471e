// OpenVDB is C++ only, so its writer is a module, vdb/module.cpp, that simctl loads when it is asked to.
#pragma once

#include "client/export/subject.h"

#include <stdio.h>

// Writes the grid `density`, and one for each optional field that is published. False if OpenVDB
// failed; the stream keeps its own errors.
typedef bool vdb_writer(FILE *stream, const struct smoke_fields *smoke, struct simd_error *error);

// The module's writer. NULL, with what to install, if there is none.
vdb_writer *vdb_load(struct simd_error *error);
