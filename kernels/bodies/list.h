// Every kernel of the rigid bodies. Those that couple them with cloth are the cloth's.
#pragma once

#include "kernels/bodies/dynamics.h"

#define BODY_KERNELS(WIDE, SCALAR) SCALAR(step_bodies) SCALAR(move_bodies)
