// Strain, measured on the host: the stretch of the warp, that of the weft, and the shear between them.
#pragma once

#include "daemon/cloth/cloth.h"

// Of one triangle, from the cloth's `host` arrays.
point strain_of_triangle(const struct cloth *cloth, uint32_t triangle);

// For each vertex, the mean over the triangles round its node, by area. Waits for the device.
void strain_by_vertex(const struct cloth *cloth, float (*strain)[3]);
