// The keys of one channel of a glTF animation. The daemon only interpolates linearly, so a step becomes two
// keys at one time, and a cubic spline is sampled.
#pragma once

#include "client/loader/gltf/document.h"
#include "client/loader/gltf/rig.h"

// Appends to the clip's times and values. False on failure.
bool channel_read(struct gltf *gltf, const json_t *sampler, bool is_rotation, struct rig_clip *clip);
