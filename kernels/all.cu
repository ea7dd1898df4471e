// Every kernel as a CUDA entry point, one item to a thread.
#include "kernels/list.h"

#define ENTRY_POINT(name)                                                                                 \
    extern "C" __global__ void simd_##name(const __grid_constant__ struct name##_args args, int3 range) { \
        struct item item = {(int32_t)(blockIdx.x * blockDim.x + threadIdx.x),                             \
                            (int32_t)(blockIdx.y * blockDim.y + threadIdx.y),                             \
                            (int32_t)(blockIdx.z * blockDim.z + threadIdx.z)};                            \
        if (item.x < range.x && item.y < range.y && item.z < range.z)                                     \
            name(&args, item);                                                                            \
    }

KERNELS(ENTRY_POINT, ENTRY_POINT)
