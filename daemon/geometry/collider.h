// A collider: a shape that sweeps from one pose and size to the next in each step.
#pragma once

#include "daemon/geometry/collision_mesh.h"
#include "daemon/geometry/load.h"
#include "daemon/geometry/shape.h"
#include "daemon/geometry/trend.h"
#include "daemon/list.h"
#include "proto/error.h"

// How the rigid body that a collider belongs to is expected to move, in the step that is being taken. The
// collider's `poses` are meanwhile those that it would have if the body stood still.
struct carried {
    uint32_t body;    // 0 if there is none, and between steps
    double centre[3]; // as the step begins
    double shift[3], arc[3];
    float travel, angle; // upper bounds of those two
    float reach;         // of the body, from its centre
};

// What daemon/geometry/probe.h keeps of a mesh.
struct collider_probes {
    uint64_t revision; // of the corners that the rest is for
    LIST(point) nodes; // as the step begins, and after those as it ends
    LIST(point) normals;
    struct box bounds;
};

struct collider {
    char name[NAME_SIZE];
    uint32_t users;         // particle systems that hold it
    struct shape_def shape; // as this step ends; of a mesh, only the counts and revisions are of use
    float friction;
    bool sharp;
    struct pose poses[2];           // as this step begins and ends
    struct primitive primitives[2]; // likewise; for a mesh, a box about its origin that holds it
    bool may_differ;                // from the scene, though `shape` does not
    float swell;                    // the most that its surface moves in its own frame in this step

    bool has_teleported; // since the last step, which left it as follows
    struct {
        struct pose pose;
        struct primitive primitive;
        point *vertices;
    } departure;

    float step_seconds;
    struct trend shift, turn; // of its pose, in the world's axes

    struct collision_mesh surface; // of any other shape than a mesh, only the BVH of its core
    uint64_t surface_revision;     // changes with that
    float outward;                 // 1 if its faces' normals point out of it, else -1
    uint64_t corners_revision;     // changes with collider_corner()

    // For a mesh:
    uint32_t (*given_triangles)[3];
    float (*welded_at)[3];  // the vertices that its surface was made from
    LIST(uint32_t) slivers; // the given triangles that had no area there
    point *vertices[2];     // in its own frame, as this step begins and ends
    uint32_t joint_count;   // of its skeleton, or 0
    float (*joints[2])[12]; // their matrices, with its scale, as this step begins and ends
    struct trend *vertex_trends;
    bool has_deformed;              // in this step or, between steps, the last; otherwise those are zero
    float most_vertex_acceleration; // in this step

    struct collider_probes probes;

    struct carried carried;
    struct load load; // as published for the last step
};

// An upper estimate of its bytes.
size_t collider_footprint(const struct shape_def *shape);

// NULL on failure.
struct collider *collider_create(const struct scene *scene, const struct collider_def *def,
                                 struct error *error);
void collider_destroy(struct collider *collider);

// Whether the collider can sweep to what `def` describes.
bool collider_matches(const struct collider *collider, const struct collider_def *def);

// Makes the next step begin from this pose and shape.
void collider_teleport(struct collider *collider, const struct collider_def *def, const struct pose *pose);

// Goes on from a pose, a size and vertices that were loaded. False when memory runs out.
bool collider_resume(struct collider *collider);

// False when memory runs out.
bool collider_begin_step(struct collider *collider, const struct scene *scene,
                         const struct collider_def *def);
void collider_end_step(struct collider *collider);

// Whether it may touch a region of the world in this step. If so, `travel` is the furthest that its surface
// there may move.
bool collider_nears(const struct collider *collider, struct box region, float *travel);

bool collider_moves(const struct collider *collider);

// In s²: times an acceleration, how far that leaves it behind an even motion, at a fraction of this step.
static inline double collider_lag(const struct collider *collider, double fraction) {
    return fraction * (1 - fraction) / 2 * collider->step_seconds * collider->step_seconds;
}

// Its pose, as seen from `origin`, and its size, at a fraction of this step.
struct collider_frame collider_frame_at(const struct collider *collider, const double origin[3],
                                        double fraction);

// How far its surface may be from a straight path between two moments that are a share of this step apart.
float collider_sagitta(const struct collider *collider, struct box region, double share);

// The corners of its BVH: the nodes of a mesh, or the core of another shape. They are in its own frame, as
// this step begins (0) or ends (1).
uint32_t collider_corner_count(const struct collider *collider);
point collider_corner(const struct collider *collider, uint32_t corner, int end);
point collider_corner_acceleration(const struct collider *collider, uint32_t corner); // of a mesh

static inline bool collider_is_solid_mesh(const struct collider *collider) {
    return collider->shape.kind == SHAPE_MESH && collider->surface.mesh.closed;
}
