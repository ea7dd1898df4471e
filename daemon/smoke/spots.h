// An emitter that is too small or too thin for the centres to measure, as points that each stand for a
// part of it. Each part goes to a cell on its own side of every surface.
#pragma once

#include "daemon/smoke/cell_map.h"
#include "daemon/smoke/sight.h"
#include "kernels/smoke/lists.h"

struct spot {
    coords at;
    double share; // of a cell's volume
};

struct spots {
    struct sight sight;
    BATCH_OF(struct spot) points;
    BATCH_OF(struct cell_run) cells; // single ones, each listed once, with the sum of their spots' shares
    struct cell_map places;          // in `cells`
    struct batch scratch;
};

// Each of these three replaces the points.

void spots_put_one(struct spots *spots, const coords at, double share);

// Along a wire or over a sheet. The spots of a shell, which has no volume, fill their cells.
void spots_put_along(struct spots *spots, struct outline outline);

// One for each cell that a shape overlaps, or none if it spans many.
void spots_put_within(struct spots *spots, struct outline outline);

// Fills `cells`, and gives the sum of their shares. Spots just inside a solid count only if `unearths`.
double spots_settle(struct spots *spots, bool unearths);

// Whether memory has run out.
bool spots_failed(const struct spots *spots);

void spots_free(struct spots *spots);
