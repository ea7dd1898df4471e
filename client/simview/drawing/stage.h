// The stage is the geometry and smoke of one frame, ready to draw. It needs no graphics context, and keeps
// its memory from frame to frame.
#pragma once

#include "client/simview/drawing/surface.h"
#include "client/simview/drawing/volume.h"

enum body_kind {
    BODY_CLOTH,
    BODY_SOLID,
    BODY_CAVITY, // only its far wall is drawn, and it casts no shadow, so that one sees inside
    BODY_PLANE,  // seen only from its free side
    BODY_GROUND, // not in the world: catches shadows where the scene has no plane or cavity to do so
};

struct body {
    enum body_kind kind;
    size_t first, count; // of the stage's vertices
    struct box box;
    bool is_framed;
};

struct stage_style {
    vec up;        // a unit axis
    float opacity; // see volume_fill()
    bool shows_strain;
    const char *scope; // the collider that the eye and a headlight ride on, or NULL
};

// All zero is empty.
struct stage {
    struct vector vertices; // struct vertex
    struct vector bodies;   // struct body
    struct volume smoke;
    struct stage_style style;
    struct {
        bool is_found;
        vec place, forward, top;
    } scope;

    vec centre; // of a sphere around all that is framed, in metres
    float radius;
    float reach;         // from the centre to the furthest thing that casts a shadow
    float fallen_height; // cloth below it is not framed: see fallen.h

    // What keeps the lights and the ground from jittering with the subject.
    struct {
        struct box framed;   // around all that has been framed so far
        float most_diagonal; // that `framed` may grow to; 0 before the first frame
        float ground_height; // the lowest so far
        float ruling;        // m between the lines of a plane
    } seen;
};

// Set `style` first. False if memory ran out.
bool stage_set(struct stage *stage, const struct simd_frame *frame);

static inline bool stage_has_fallen(const struct stage *stage, vec place) {
    return vec_dot(place, stage->style.up) < stage->fallen_height;
}

// Makes the next frame count as the first.
void stage_forget(struct stage *stage);
void stage_destroy(struct stage *stage);
