// Every smoke kernel.
#pragma once

#include "kernels/smoke/advect.h"
#include "kernels/smoke/diffuse.h"
#include "kernels/smoke/forces.h"
#include "kernels/smoke/ghosts.h"
#include "kernels/smoke/lists.h"
#include "kernels/smoke/multigrid.h"
#include "kernels/smoke/pressure.h"
#include "kernels/smoke/publish.h"
#include "kernels/smoke/sails.h"
#include "kernels/smoke/sums.h"
#include "kernels/smoke/transport.h"

#define SMOKE_KERNELS(WIDE, SCALAR) \
    WIDE(smoke_trace)               \
    WIDE(smoke_correct)             \
    WIDE(smoke_diffuse)             \
    WIDE(smoke_exchange)            \
    WIDE(smoke_viscosity)           \
    WIDE(smoke_curl)                \
    WIDE(smoke_confine)             \
    WIDE(smoke_accelerate)          \
    WIDE(smoke_wrap)                \
    WIDE(smoke_bound)               \
    SCALAR(smoke_ram)               \
    SCALAR(smoke_add)               \
    SCALAR(smoke_hold)              \
    SCALAR(smoke_drain)             \
    SCALAR(smoke_drive)             \
    SCALAR(smoke_evict)             \
    SCALAR(smoke_inherit)           \
    WIDE(smoke_smooth_finest)       \
    WIDE(smoke_smooth)              \
    WIDE(smoke_restrict_finest)     \
    WIDE(smoke_restrict)            \
    WIDE(smoke_prolong)             \
    WIDE(smoke_coarsen)             \
    WIDE(smoke_divergence)          \
    WIDE(smoke_clear)               \
    WIDE(smoke_residual)            \
    WIDE(smoke_precondition)        \
    WIDE(smoke_direction)           \
    WIDE(smoke_descend)             \
    WIDE(smoke_sor)                 \
    WIDE(smoke_project)             \
    WIDE(smoke_publish)             \
    SCALAR(smoke_publish_velocity)  \
    SCALAR(smoke_yield)             \
    SCALAR(smoke_feel)              \
    WIDE(smoke_settle)              \
    WIDE(smoke_sample)              \
    WIDE(smoke_fold)                \
    SCALAR(smoke_total)             \
    WIDE(smoke_outflow)             \
    WIDE(smoke_carry)               \
    WIDE(smoke_fade)
