// simview's command line.
#pragma once

#include "client/simview/drawing/camera.h"

struct options {
    const char *world, *socket, *png, *video;
    int width, height;
    int frames, every; // `frames` is 0 for a single picture
    struct stage_style style;
    vec eye, target;
    bool has_eye, has_target;
    float azimuth, elevation, fov; // degrees
    float zoom;
    bool follow, json, help, version;
};

// False on misuse.
bool options_read(struct options *options, int argc, char **argv, struct simd_error *error);

void options_print_help(void);

// Fits to the stage whatever the options leave open.
struct camera options_camera(const struct options *options, const struct stage *stage, float aspect);

// For --json: what would give the same view again.
void options_print_view(uint64_t step, const struct stage *stage, const struct camera *camera);
