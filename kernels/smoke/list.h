// Every smoke kernel.
#pragma once

#define SMOKE_KERNELS(WIDE, SCALAR)
