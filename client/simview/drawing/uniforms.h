// The uniform block that all of the viewer's shaders share; shaders/view/view.glsl describes its members.
#pragma once

#include "client/simview/drawing/camera.h"
#include "client/simview/drawing/strain.h"

#define LIGHT_COUNT 31 // the sun and the sky

struct view_block {
    struct matrix to_clip;
    vec centre, eye, forward, right, top, up, picture, smoke_low, smoke_high, lamp, lamp_light;
    vec strain_colours[STRAIN_DECADES + 1];
    vec to_light[LIGHT_COUNT];
    struct matrix to_shadow[LIGHT_COUNT];
};

void uniforms_fill(struct view_block *block, const struct stage *stage, const struct camera *camera,
                   int width, int height);
