// Every cloth kernel.
#pragma once

#define CLOTH_KERNELS(WIDE, SCALAR)
