// simview's command line.
#pragma once

#include "client/simview/camera.h"

struct options {
    const char *world, *socket, *png;
    int width, height;
    vec up, eye, target;
    bool has_eye, has_target;
    float azimuth, elevation, fov; // degrees
    float zoom;
    float opacity; // 0 to suit the smoke
    bool json, help, version;
};

// False on misuse.
bool options_read(struct options *options, int argc, char **argv, struct simd_error *error);

void options_print_help(void);

// Fits to the stage whatever the options leave open.
struct camera options_camera(const struct options *options, const struct stage *stage);
