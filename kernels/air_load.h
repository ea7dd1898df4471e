// What the smoke's air does to a cloth, by node. All zero is still air.
#pragma once

#include "kernels/kernel.h"

struct air_load {
    struct quad
        *flow; // the air's velocity; w is 1 within the grid, -1 outside it, and 0 if that is not known yet

    // Along its normal n, cloth at velocity v feels the pressure n·load − w·(n·v), in Pa. The second
    // term stands for the air that the cloth must move within the step, and keeps light fabric stable.
    struct quad *load;
};
