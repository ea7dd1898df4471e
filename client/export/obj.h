#pragma once

#include "client/export/subject.h"

#include <stdio.h>

// Writes a cloth as Wavefront OBJ, in its own vertex order and with digits enough to give each float back.
void obj_write(FILE *stream, const struct cloth_fields *cloth);
