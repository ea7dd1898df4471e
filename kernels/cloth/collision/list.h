// Every collision kernel, in the order in which they run.
#pragma once

#include "kernels/cloth/collision/contact_planes.h"
#include "kernels/cloth/collision/loads.h"
#include "kernels/cloth/collision/paths.h"
#include "kernels/cloth/collision/search.h"
#include "kernels/cloth/collision/solve.h"
#include "kernels/cloth/collision/trapping.h"
#include "kernels/cloth/collision/untangle.h"

// clang-format off
#define COLLISION_KERNELS(WIDE, SCALAR) \
    WIDE(locate_nodes)              \
    WIDE(pack_node_normals)         \
    SCALAR(foresee_colliders)       \
    SCALAR(foresee_bodies)          \
    WIDE(pose_collider)             \
    SCALAR(fit_leaves)              \
    SCALAR(find_ridges)             \
    SCALAR(refit_level)             \
    SCALAR(mark_rest_crossings)     \
    SCALAR(clear_tangles)           \
    SCALAR(clear_cut_edges)         \
    SCALAR(find_buried_nodes)       \
    SCALAR(trace_contours)          \
    SCALAR(join_regions)            \
    SCALAR(label_nodes)             \
    SCALAR(claim_regions)           \
    SCALAR(choose_escapes)          \
    WIDE(predict_node_paths)        \
    WIDE(follow_bodies)             \
    WIDE(ballast_nodes)             \
    SCALAR(find_strayed_leaves)     \
    SCALAR(fit_strayed_leaves)      \
    SCALAR(count_candidates)        \
    SCALAR(sum_groups)              \
    SCALAR(scan_groups)             \
    SCALAR(allot_candidates)        \
    SCALAR(fill_candidates)         \
    WIDE(measure_candidates)        \
    SCALAR(pick_candidates)         \
    SCALAR(allot_contacts)          \
    SCALAR(list_contacts)           \
    WIDE(build_contacts)            \
    WIDE(spread_support)            \
    WIDE(find_sole_contacts)        \
    WIDE(limit_contacts)            \
    WIDE(measure_overlap)           \
    WIDE(anchor_contacts)           \
    WIDE(measure_contacts)          \
    WIDE(push_contacts)             \
    WIDE(apply_corrections)         \
    WIDE(retire_contacts)           \
    SCALAR(finish_node_forces)      \
    SCALAR(count_crossings)
// clang-format on
