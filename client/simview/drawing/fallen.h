// Tells cloth that has fallen far away, such as an offcut in a world with no floor, from the subject.
#pragma once

#include "client/simview/drawing/surface.h"

// The height along `up` below which cloth has fallen away; -INFINITY if none has. The subject is the cloth
// nearest to `anchor`. `vertices` has three for each triangle.
float fallen_height(const struct vertex *vertices, size_t count, vec anchor, vec up);
