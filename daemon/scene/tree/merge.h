// Merge patches (RFC 7386), with the scene's one addition: a shape replaces any other shape.
#pragma once

#include "daemon/scene/tree/value.h"

// A new tree with no nulls in its maps, which shares what it can with both. `tree` may be NULL. Returns
// NULL when memory runs out.
struct value *merge_patch(const struct value *tree, const struct value *patch);
