// Which method steps a cloth.
#pragma once

#include "daemon/cloth/particles/method.h"

// False, naming the key, if the scene needs something that this device's backend lacks.
bool cloth_methods_admit(const struct device *device, const struct scene *scene, struct error *error);

// For a scene that the device admits.
const struct cloth_method *cloth_method_for(const struct device *device, const struct cloth_def *def);
