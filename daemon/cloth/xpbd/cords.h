// Cords span several links in a row, and go slack when the cloth bends or gathers. A sweep carries
// tension only from one node to the next, so with too few substeps it cannot make a fabric stiff; along
// a cord it goes as many times as far. Cords take only what the links fall short of, and so make a
// fabric no stiffer than it is, except between held nodes that are nearer than a cord is long.
#pragma once

#include "daemon/cloth/xpbd/elements.h"

// Each is a list of threads, and is false when memory runs out; release the list either way.

// Along the links of another such list. `lengths` are in links, and end with 0.
bool cords_create(struct elements *cords, const struct elements *links, const uint32_t *lengths,
                  const struct cloth *cloth);

// The same along the rows and the columns of a grid in strips, in such places that they fill bundles.
// `shortfall` is at most how many times too soft the rows' own threads are.
bool row_cords_create(struct elements *cords, const uint32_t *lengths, uint32_t shortfall,
                      const struct cloth *cloth, const struct strips *strips);
bool column_cords_create(struct elements *cords, const uint32_t *lengths, const struct cloth *cloth,
                         const struct strips *strips);

// A link for each edge of a list of triangles. Where a sweep cannot reach the fabric's stretch or its
// shear, the triangles are simply rigid, and these hold them so for half the work.
bool struts_create(struct elements *struts, const struct elements *triangles, const struct cloth *cloth);

static inline uint32_t cord_length_count(const uint32_t *lengths) {
    uint32_t count = 0;
    while (lengths[count])
        count++;
    return count;
}
