// Every kernel of the cameras.
#pragma once

#include "kernels/cameras/primitives.h"
#include "kernels/cameras/triangles.h"

#define CAMERA_KERNELS(WIDE, SCALAR) \
    WIDE(clear_picture)              \
    WIDE(trace_primitive) WIDE(rasterise_triangles) WIDE(label_picture) WIDE(publish_picture)
