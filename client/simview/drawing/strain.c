#include "client/simview/drawing/strain.h"

#include <math.h>

const float strain_colours[STRAIN_DECADES + 1][3] = {
    {0.16f, 0.20f, 0.62f}, {0.10f, 0.60f, 0.70f}, {0.45f, 0.80f, 0.30f},
    {0.98f, 0.76f, 0.15f}, {0.92f, 0.16f, 0.12f},
};

float strain_shown(const float strain[3]) {
    const float greatest = (strain[0] + strain[1] + hypotf(strain[0] - strain[1], strain[2])) / 2;
    return fmaxf(greatest, powf(10, -STRAIN_DECADES));
}
