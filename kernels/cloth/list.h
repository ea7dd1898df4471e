// Every cloth kernel.
#pragma once

#include "kernels/cloth/binding.h"
#include "kernels/cloth/constraints/bending.h"
#include "kernels/cloth/constraints/cell_shear.h"
#include "kernels/cloth/constraints/cut_region.h"
#include "kernels/cloth/constraints/distance.h"
#include "kernels/cloth/constraints/membrane.h"
#include "kernels/cloth/constraints/simd_layout.h"
#include "kernels/cloth/nodes.h"
#include "kernels/cloth/pins.h"
#include "kernels/cloth/publish.h"
#include "kernels/cloth/rings.h"
#include "kernels/cloth/seams.h"
#include "kernels/cloth/skin.h"
#include "kernels/cloth/survey.h"

// clang-format off
#define CLOTH_KERNELS(WIDE, SCALAR) \
    WIDE(weigh_nodes)               \
    WIDE(predict_nodes)             \
    WIDE(absorb_corrections)        \
    WIDE(extrapolate_nodes)         \
    WIDE(apply_impulses)            \
    WIDE(place_nodes)               \
    WIDE(rebase_nodes)              \
    WIDE(gather_blocks)             \
    WIDE(scatter_blocks)            \
    WIDE(copy_block_vectors)        \
    WIDE(predict_blocks)            \
    WIDE(extrapolate_blocks)        \
    WIDE(apply_block_impulses)      \
    WIDE(find_normals)              \
    WIDE(blow_air)                  \
    WIDE(measure_spans)             \
    WIDE(precompute_distances)      \
    WIDE(solve_distances)           \
    WIDE(solve_cell_shear)          \
    WIDE(solve_membrane)            \
    WIDE(solve_bending)             \
    WIDE(hold_nodes)                \
    WIDE(aim_nodes)                 \
    WIDE(carry_held_nodes)          \
    WIDE(land_nodes)                \
    WIDE(paint_nodes)               \
    WIDE(press_nodes)               \
    WIDE(place_bound_nodes)         \
    WIDE(hold_carried)              \
    WIDE(aim_carried)               \
    WIDE(limit_distances)           \
    WIDE(land_carried)              \
    WIDE(sway_with_root)            \
    WIDE(copy_quads)                \
    WIDE(clear_quads)               \
    WIDE(clear_rows)                \
    WIDE(halt_nodes)                \
    SCALAR(solve_stitches)          \
    SCALAR(slow_nodes)              \
    SCALAR(fetch_region_nodes)      \
    SCALAR(return_region_nodes)     \
    SCALAR(share_numbers)           \
    SCALAR(solve_seam_hinges)       \
    SCALAR(carry_vertices)          \
    WIDE(survey_nodes)              \
    SCALAR(find_held_batches)       \
    SCALAR(spread_to_vertices)
// clang-format on
