// Mass-spring cloth (Jeon, Min and Hong 2015): as kernels, for the CPU and CUDA, and as GLES shaders.
#pragma once

#include "daemon/cloth/particles/method.h"

extern const struct cloth_method springs_method, springs_gles_method;
