#include "proto/materials.h"

// clang-format off
const struct material materials[] = {
    //           density  warp   weft    shear  bend    damping  friction  thickness
    {"cotton",  {0.2,    {2000,  2000},  50,    1.0e-5, 0.01,    0.5,      0.002}},
    {"silk",    {0.05,   {500,   500},   5,     1.1e-6, 0.01,    0.3,      0.001}},
    {"denim",   {0.324,  {4000,  2500},  150,   8.0e-5, 0.01,    0.6,      0.002}},
    {"wool",    {0.235,  {600,   500},   30,    1.4e-5, 0.02,    0.6,      0.003}},
    {"leather", {0.8,    {10000, 10000}, 4000,  8.0e-4, 0.02,    0.6,      0.002}},
    {"gauze",   {0.03,   {60,    60},    1,     1.1e-6, 0.01,    0.6,      0.0004}},
};
// clang-format on

const size_t material_count = sizeof materials / sizeof *materials;
