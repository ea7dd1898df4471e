// VTK's legacy binary format, which ParaView opens as a series when the files are numbered.
#pragma once

#include "client/export/subject.h"

#include <stdio.h>

// Polygons, with normals and any optional fields at their points.
void vtk_write_cloth(FILE *stream, const struct cloth_fields *cloth);

// An image with a point at each cell's centre.
void vtk_write_smoke(FILE *stream, const struct smoke_fields *smoke);
