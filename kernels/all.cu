// Every kernel as a CUDA entry point, one item to a thread.
#include "kernels/launch.h"
#include "kernels/list.h"

#define EXTENT(built_in) (extent{built_in.x, built_in.y, built_in.z})

#define ENTRY_POINT(name)                                                                      \
    extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)                                \
        simd_##name(const __grid_constant__ struct name##_args args, struct launch launch) {   \
        static_assert(sizeof args + sizeof launch <= 4096, "older GPUs take 4 KiB of them");   \
        struct item item;                                                                      \
        if (launch_item(launch, EXTENT(blockIdx), EXTENT(blockDim), EXTENT(threadIdx), &item)) \
            name(&args, item);                                                                 \
    }

KERNELS(ENTRY_POINT, ENTRY_POINT)
