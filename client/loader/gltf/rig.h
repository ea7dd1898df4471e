// A glTF file's nodes, joints and animations, as the arrays of a scene's skeleton.
#pragma once

#include "client/lib/client.h"
#include "client/lib/vector.h"

struct rig_clip {
    char *name;
    struct vector tracks; // uint32_t[3]: a node, a property and a count of keys
    struct vector times;  // float
    struct vector values; // float[4]
};

struct rig {
    struct vector parents;       // uint32_t
    struct vector rest;          // float[10]: translation, rotation and scale
    struct vector joints;        // uint32_t
    struct vector inverse_binds; // float[12]
    struct vector clips;         // struct rig_clip
};

// Fills an all-zero rig. False on failure. Destroy it either way.
bool rig_read(const char *path, struct rig *rig, struct simd_error *error);
void rig_destroy(struct rig *rig);
