#include "proto/materials.h"

// clang-format off
const struct material materials[] = {
    //            density  warp   weft   shear  bend    damping  friction  thickness
    {"cotton",   {0.2,    {2000,  2000}, 50,    1.0e-5, 0.01,    0.5,      0.002}},
    {"silk",     {0.05,   {1000,  1000}, 10,    1.0e-6, 0.01,    0.3,      0.001}},
};
// clang-format on

const size_t material_count = sizeof materials / sizeof *materials;
