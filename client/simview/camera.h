#pragma once

#include "client/simview/stage.h"

struct camera {
    vec eye, target; // metres
    float fov;       // vertical, in degrees
};

struct camera_axes {
    vec forward, right, top;
};

// The unit vector that points to a place on an orbit, in degrees. With y up, azimuth 0 is +z and 90 is +x.
vec camera_orbit(vec up, float azimuth, float elevation);

struct camera_axes camera_axes(vec forward, vec up);

// Places the camera in direction `to_eye` so that all that the stage frames just fits the picture.
struct camera camera_fit(const struct stage *stage, vec to_eye, float fov, float aspect);

// Half the picture's height over its distance.
float camera_slope(float fov);
