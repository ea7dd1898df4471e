// The machine's GPUs. Worlds on one GPU share its context and kernels.
#pragma once

#include "daemon/backend/cuda/driver.h"
#include "kernels/list.h"

struct gpu {
    int ordinal;
    CUdevice handle;
    char name[96];
    int capability;    // 10 × major + minor
    CUcontext context; // NULL until a world needs it
    CUmodule module;
    CUfunction kernels[KERNEL_COUNT + 1];
    int worlds;
};

// Takes a place on a GPU, chosen as cuda_open() says, and makes its context current. NULL on failure.
struct gpu *gpu_join(int32_t ordinal, size_t free_bytes, struct error *error);
void gpu_leave(struct gpu *gpu);

// Describes a call that failed in the current context, or ends the process if it has poisoned it.
void gpu_explain(const struct gpu *gpu, CUresult result, const char *doing, struct error *error);
