// Every springs kernel.
#pragma once

#define SPRINGS_KERNELS(WIDE, SCALAR)
