// A collider as cloth meets it: a shape that sweeps from one pose and size to the next in each step.
#pragma once

#include "daemon/geometry/hull.h"
#include "daemon/geometry/shape.h"
#include "proto/error.h"

// Contact is worked out about `origin`, which keeps its numbers small, and in a frame that moves with
// the cloth as a whole, by `drift` between the two fractions of the step.
struct window {
    double origin[3];
    double start, end;
    point drift;
};

struct obstacle {
    char name[NAME_SIZE];
    uint32_t users;         // casts that hold it
    struct shape_def shape; // as this step ends; of a mesh, only the counts and revisions are of use
    float friction;
    bool sharp;
    struct pose poses[2];           // as this step begins and ends
    struct primitive primitives[2]; // likewise; for a mesh, a box about its origin that holds it
    bool may_differ;                // from the scene, though `shape` does not
    float swell;                    // the most that its surface moves in its own frame in this step

    // For a mesh:
    struct hull hull;
    uint32_t (*given_triangles)[3];
    float (*welded_at)[3]; // the vertices that the hull was made from
    point *vertices[2];    // in its own frame, as this step begins and ends
    bool rests;            // the hull's body stands still, about `window.origin`

    // As the last obstacle_place() left it:
    struct window window;
    struct rigid frames[2];
    struct primitive sizes[2];

    double impulse[3];
    float force[3];
};

// NULL on failure.
struct obstacle *obstacle_create(const struct scene *scene, const struct collider_def *def,
                                 struct error *error);
void obstacle_destroy(struct obstacle *obstacle);

// Whether the obstacle can sweep to what `def` describes.
bool obstacle_matches(const struct obstacle *obstacle, const struct collider_def *def);

// Makes the next step begin from this pose and shape.
void obstacle_jump(struct obstacle *obstacle, const struct collider_def *def, const struct pose *pose);

// Goes on from a pose, a size and vertices that were loaded. False when memory runs out.
bool obstacle_resume(struct obstacle *obstacle);

// False when memory runs out.
bool obstacle_begin_step(struct obstacle *obstacle, const struct scene *scene,
                         const struct collider_def *def);
void obstacle_end_step(struct obstacle *obstacle, double seconds);

// Whether it may touch `region`, given about `origin`, in this step. If so, `travel` holds every
// displacement that its surface there may have in the whole step.
bool obstacle_nears(const struct obstacle *obstacle, const double origin[3], struct box region,
                    struct box *travel);

// Its middle extent: no hole narrower than this lets it through. Infinite for a plane or a cavity.
float obstacle_girth(const struct obstacle *obstacle);

// Sets `frames` and `sizes`, and a mesh's body, to the window's two ends.
void obstacle_place(struct obstacle *obstacle, const struct window *window);

// Whether it is a mesh with an inside and an outside.
static inline bool obstacle_is_solid_mesh(const struct obstacle *obstacle) {
    return obstacle->shape.kind == SHAPE_MESH && obstacle->hull.mesh.closed &&
           obstacle->hull.mesh.triangle_count > 0;
}

// For such a mesh, as the window starts.
static inline bool obstacle_buries(const struct obstacle *obstacle, point place) {
    return body_contains(&obstacle->hull.body, place) != obstacle->shape.inside;
}

// Points out of such a mesh's solid; not of unit length.
point obstacle_face_normal(const struct obstacle *obstacle, uint32_t triangle);
