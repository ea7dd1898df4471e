#include "client/simview/drawing/uniforms.h"

static const float SUN_EXTENT = 1.35f, SKY_EXTENT = 1.5f; // half a shadow map's side, in stage units
static const float MOST_SHADOW_DEPTH = 1000;              // keeps the maps' precision near the subject
static const float GOLDEN_ANGLE_DEGREES = 137.50776f;
static const float STEPS_PER_CELL = 1.3f, FEWEST_STEPS = 64, MOST_STEPS = 250; // across the smoke

static const vec HEADLIGHT = {1.15f, 1.1f, 1.0f}, FIRELIGHT = {10.0f, 3.4f, 0.7f};
static const float HEADLIGHT_RADIUS = 0.55f; // in stage units; wide, so that what is close is not burnt out
static const float DUSK = 0.4f;              // of the daylight

static vec to_stage(const struct stage *stage, vec point) {
    return (point - stage->centre) / stage->radius;
}

// A perspective with no far plane.
static void fill_camera(struct view_block *block, const struct stage *stage, const struct camera *camera,
                        float aspect) {
    const struct camera_axes axes = camera_axes(camera->target - camera->eye, camera_up(stage));
    const float rise = camera_slope(camera->fov), spread = rise * aspect;
    const vec eye = to_stage(stage, camera->eye);
    const float near = fmaxf(0.005f, (vec_length(eye) - 1) / 20);
    const vec depth = vec_with_w(axes.forward, -vec_dot(axes.forward, eye));
    block->to_clip = matrix_from_rows(vec_with_w(axes.right, -vec_dot(axes.right, eye)) / spread,
                                      vec_with_w(axes.top, -vec_dot(axes.top, eye)) / rise,
                                      depth - (vec){0, 0, 0, 2 * near}, depth);
    block->eye = eye;
    block->forward = axes.forward;
    block->right = axes.right * spread;
    block->top = axes.top * rise;
}

// The sun stays over the viewer's left shoulder, so that no side of a scene is too dark to see. The sky is a
// Fibonacci spiral that covers the upper half of the sphere evenly.
static vec light_direction(const struct view_block *block, int light) {
    if (light == 0) {
        const vec right = vec_unit(block->right), behind = vec_cross(right, block->up);
        return vec_unit(block->up * 0.70f - right * 0.66f + behind * 0.30f);
    }
    const float height = ((float)light - 0.5f) / (LIGHT_COUNT - 1);
    return camera_orbit(block->up, (float)light * GOLDEN_ANGLE_DEGREES, asinf(height) * 180 / (float)M_PI);
}

static void fill_lights(struct view_block *block, const struct stage *stage) {
    const float depth = fminf(stage->reach / stage->radius, MOST_SHADOW_DEPTH);
    for (int light = 0; light < LIGHT_COUNT; light++) {
        const vec direction = light_direction(block, light), across = vec_across(direction);
        const float extent = light == 0 ? SUN_EXTENT : SKY_EXTENT;
        block->to_light[light] = direction;
        block->to_shadow[light] = matrix_from_rows(across / extent, vec_cross(direction, across) / extent,
                                                   -direction / depth, (vec){0, 0, 0, 1});
    }
}

static void fill_smoke(struct view_block *block, const struct stage *stage) {
    const struct volume *smoke = &stage->smoke;
    if (smoke->texels.count == 0) {
        block->smoke_high = (vec){1, 1, 1, 0};
        block->smoke_low = (vec){0, 0, 0, 1};
        return;
    }
    block->picture[2] = smoke->cell_size * (float)smoke->detail / stage->radius;
    const float span = box_diagonal(smoke->box);
    const float steps = fminf(fmaxf(span / smoke->cell_size * STEPS_PER_CELL, FEWEST_STEPS), MOST_STEPS);
    block->smoke_low = vec_with_w(to_stage(stage, smoke->box.low), span / steps / stage->radius);
    block->smoke_high =
        vec_with_w(to_stage(stage, smoke->box.high), smoke->opacity * smoke->peak * stage->radius);
}

// A scope's headlight is the only light. A flame is seen at dusk.
static void fill_lamp(struct view_block *block, const struct stage *stage) {
    const struct volume *smoke = &stage->smoke;
    if (stage->scope.is_found) {
        block->lamp = vec_with_w(block->eye, HEADLIGHT_RADIUS);
        block->lamp_light = HEADLIGHT;
        block->eye[3] = 1;
        return;
    }
    block->lamp =
        vec_with_w(to_stage(stage, smoke->flame.centre), fmaxf(smoke->flame.radius / stage->radius, 1e-3f));
    block->lamp_light = vec_with_w(FIRELIGHT * (smoke->flame.area / (stage->radius * stage->radius)),
                                   smoke->flame.is_published ? DUSK : 1);
}

void uniforms_fill(struct view_block *block, const struct stage *stage, const struct camera *camera,
                   int width, int height) {
    block->centre = vec_with_w(stage->centre, 1 / stage->radius);
    block->up = stage->style.up;
    block->picture = (vec){(float)width, (float)height};
    for (int i = 0; i <= STRAIN_DECADES; i++)
        block->strain_colours[i] = vec_load(strain_colours[i]);
    fill_camera(block, stage, camera, (float)width / (float)height);
    fill_lights(block, stage);
    fill_smoke(block, stage);
    fill_lamp(block, stage);
}
