// Strain, measured on the host: the stretch of the warp, that of the weft, and the shear between them.
#pragma once

#include "daemon/cloth/particles/cloth.h"

// For each node, the mean over its triangles by area, from the cloth's `host` arrays. It is kept in
// `host.scratch`.
point *strain_by_node(struct cloth *cloth);

// The same for each vertex. Waits for the device.
void strain_by_vertex(struct cloth *cloth, float (*strain)[3]);
