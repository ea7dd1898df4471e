// Every cloth kernel.
#pragma once

#include "kernels/cloth/contacts.h"
#include "kernels/cloth/hinges.h"
#include "kernels/cloth/limits.h"
#include "kernels/cloth/nodes.h"
#include "kernels/cloth/pins.h"
#include "kernels/cloth/publish.h"
#include "kernels/cloth/ranks.h"
#include "kernels/cloth/rings.h"
#include "kernels/cloth/triangles.h"
#include "kernels/cloth/weave.h"

// clang-format off
#define CLOTH_KERNELS(WIDE, SCALAR) \
    WIDE(weigh_nodes)           \
    WIDE(predict_nodes)         \
    WIDE(absorb_corrections)    \
    WIDE(look_ahead)            \
    WIDE(steer_nodes)           \
    WIDE(place_nodes)           \
    WIDE(mark_nodes)            \
    WIDE(rebase_nodes)          \
    WIDE(lift_nodes)            \
    WIDE(lower_nodes)           \
    WIDE(exchange_vectors)      \
    WIDE(predict_ranks)         \
    WIDE(send_ranks_ahead)      \
    WIDE(steer_ranks)           \
    WIDE(find_normals)          \
    WIDE(blow_air)              \
    WIDE(measure_spans)         \
    WIDE(tune_threads)          \
    WIDE(stretch_threads)       \
    WIDE(find_taut_threads)     \
    WIDE(limit_threads)         \
    WIDE(shear_cells)           \
    WIDE(stretch_triangles)     \
    WIDE(bend_hinges)           \
    WIDE(keep_apart)            \
    WIDE(hold_nodes)            \
    WIDE(aim_nodes)             \
    WIDE(land_nodes)            \
    SCALAR(find_held_bundles)   \
    SCALAR(clear_marks)         \
    SCALAR(tether_nodes)        \
    SCALAR(spread_to_vertices)
// clang-format on
