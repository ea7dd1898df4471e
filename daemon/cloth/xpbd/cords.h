// Cords span several links in a row, and go slack when the cloth bends or gathers. A sweep carries
// tension only from one node to the next, so with too few substeps it cannot make a fabric stiff; along
// a cord it goes as many times as far. Cords take only what the links fall short of, and so never make
// a fabric stiffer than it is.
#pragma once

#include "daemon/cloth/xpbd/elements.h"

// Each is a list of threads, and is false when memory runs out; release the list either way.

// Along the links of another such list. `lengths` are in links, and end with 0.
bool cords_create(struct elements *cords, const struct elements *links, const uint32_t *lengths,
                  const struct cloth *cloth);

// The same along the rows of a grid in strips, or its columns, in such places that they fill bundles.
bool grid_cords_create(struct elements *cords, bool along_rows, const uint32_t *lengths,
                       const struct cloth *cloth, const struct strips *strips);

// A link for each edge of a list of triangles. Where a sweep cannot reach the fabric's stretch or its
// shear, the triangles are simply rigid, and these hold them so for half the work.
bool struts_create(struct elements *struts, const struct elements *triangles, const struct cloth *cloth);
