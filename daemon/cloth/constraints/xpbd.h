// The default method: see xpbd.c.
#pragma once

#include "daemon/cloth/particles/method.h"

extern const struct cloth_method xpbd_method;
