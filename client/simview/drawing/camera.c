#include "client/simview/drawing/camera.h"

#include "client/lib/failure.h"

static const float RADIANS_PER_DEGREE = (float)M_PI / 180;
static const float FILLED_SHARE = 0.88f;
static const float STEEPEST_DEGREES = 89;
static const float NEAREST_SHARE = 1e-4f, FURTHEST_METRES = 1e7f; // beyond these, floats lose the direction

// The four side planes of a view frustum, each pushed outwards until every point is within it.
struct frustum {
    vec normals[4];
    float offsets[4];
};

vec camera_orbit(vec up, float azimuth, float elevation) {
    const vec east = up[0] != 0 ? (vec){0, -1, 0} : (vec){1, 0, 0}, south = vec_cross(east, up);
    azimuth *= RADIANS_PER_DEGREE;
    elevation *= RADIANS_PER_DEGREE;
    return (south * cosf(azimuth) + east * sinf(azimuth)) * cosf(elevation) + up * sinf(elevation);
}

struct camera_axes camera_axes(vec forward, vec up) {
    struct camera_axes axes = {.forward = vec_unit(forward)};
    const vec sideways = vec_cross(axes.forward, up);
    axes.right = vec_length(sideways) > 1e-4f ? vec_unit(sideways) : camera_orbit(up, 90, 0);
    axes.top = vec_cross(axes.right, axes.forward);
    return axes;
}

float camera_slope(float fov) {
    return tanf(fov / 2 * RADIANS_PER_DEGREE);
}

static void frustum_include(struct frustum *frustum, vec point) {
    for (int side = 0; side < 4; side++)
        frustum->offsets[side] = fmaxf(frustum->offsets[side], vec_dot(frustum->normals[side], point));
}

// Includes all that the stage frames, relative to its centre.
static void frustum_include_stage(struct frustum *frustum, const struct stage *stage) {
    const struct body *bodies = stage->bodies.items;
    const struct vertex *vertices = stage->vertices.items;
    for (size_t i = 0; i < stage->bodies.count; i++)
        for (size_t j = 0; bodies[i].is_framed && j < bodies[i].count; j++)
            if (bodies[i].kind != BODY_CLOTH ||
                !stage_has_fallen(stage, vertices[bodies[i].first + j].position))
                frustum_include(frustum, vertices[bodies[i].first + j].position - stage->centre);
    for (int corner = 0; !box_is_empty(stage->smoke.grid) && corner < 8; corner++)
        frustum_include(frustum, box_corner(stage->smoke.grid, corner) - stage->centre);
}

struct camera camera_fit(const struct stage *stage, vec to_eye, float fov, float aspect) {
    const struct camera_axes axes = camera_axes(-to_eye, stage->style.up);
    const float rise = camera_slope(fov) * FILLED_SHARE, spread = rise * aspect;
    struct frustum frustum = {.normals = {axes.right + to_eye * spread, -axes.right + to_eye * spread,
                                          axes.top + to_eye * rise, -axes.top + to_eye * rise}};
    frustum_include_stage(&frustum, stage);
    const float *offsets = frustum.offsets;
    const float fitted =
        fmaxf((offsets[0] + offsets[1]) / (2 * spread), (offsets[2] + offsets[3]) / (2 * rise));
    const float distance =
        fitted > 0 && isfinite(fitted) ? fmaxf(fitted, 1.2f * stage->radius) : stage->radius / rise;
    const vec target = stage->centre + axes.right * ((offsets[0] - offsets[1]) / 2) +
                       axes.top * ((offsets[2] - offsets[3]) / 2);
    return (struct camera){target + to_eye * distance, target, fov};
}

bool camera_ride_scope(struct camera *camera, const struct stage *stage, struct simd_error *error) {
    if (!stage->style.scope)
        return true;
    if (!stage->scope.is_found)
        return FAILURE(error, ERROR_INVALID,
                       "--scope names \"%s\", but nothing of that name has a pose in this world",
                       stage->style.scope);
    camera->eye = stage->scope.place;
    camera->target = camera->eye + stage->scope.forward * stage->radius;
    return true;
}

vec camera_up(const struct stage *stage) {
    return stage->scope.is_found ? stage->scope.top : stage->style.up;
}

void camera_turn(struct camera *camera, vec up, float azimuth, float elevation) {
    const vec offset = camera->eye - camera->target;
    const float south = vec_dot(offset, camera_orbit(up, 0, 0)),
                east = vec_dot(offset, camera_orbit(up, 90, 0));
    azimuth += atan2f(east, south) / RADIANS_PER_DEGREE;
    elevation += atan2f(vec_dot(offset, up), hypotf(east, south)) / RADIANS_PER_DEGREE;
    elevation = fminf(fmaxf(elevation, -STEEPEST_DEGREES), STEEPEST_DEGREES);
    camera->eye = camera->target + camera_orbit(up, azimuth, elevation) * vec_length(offset);
}

void camera_dolly(struct camera *camera, float factor) {
    const vec offset = (camera->eye - camera->target) * factor;
    const float nearest = NEAREST_SHARE * fmaxf(vec_length(camera->target), 1);
    if (vec_length(offset) > nearest && vec_length(offset) < FURTHEST_METRES)
        camera->eye = camera->target + offset;
}

vec camera_ray(const struct camera *camera, vec up, vec point) {
    const struct camera_axes axes = camera_axes(camera->target - camera->eye, up);
    return axes.forward + (axes.right * point[0] + axes.top * point[1]) * camera_slope(camera->fov);
}
