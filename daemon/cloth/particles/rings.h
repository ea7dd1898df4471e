// Builds the rings of neighbours that kernels/cloth/rings.h describes.
#pragma once

#include "daemon/backend/device.h"
#include "daemon/geometry/mesh.h"
#include "kernels/cloth/rings.h"

// For `padded_count` nodes. False when memory runs out; release them either way.
bool rings_create(struct rings *rings, const struct mesh *mesh, uint32_t padded_count, struct device *device);
void rings_release(struct rings *rings, struct device *device);
