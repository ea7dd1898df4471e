#include "daemon/smoke/grid/sums.h"

#include "kernels/list.h"

#include <assert.h>

enum { FEW_ENOUGH = 256 }; // for one thread to add up

static int32_t folded_count(int32_t count) {
    return (count + FOLD_FACTOR * MAX_LANES - 1) / (FOLD_FACTOR * MAX_LANES) * MAX_LANES;
}

void sums_lay_out(struct sums *sums, const struct smoke_grid *grid, struct arena *arena) {
    struct range range = grid_cells(grid, 0);
    const int32_t row = range.x;
    range.x = round_to_lanes((row + TERMS_PER_SUM - 1) / TERMS_PER_SUM);
    range.item_ns = (float)row / (float)range.x;
    int32_t room = 0; // each fold leaves its result after its input
    for (int32_t count = range.x * range.y * range.z; count > MAX_LANES; count = folded_count(count))
        room += count;
    room += MAX_LANES;
    sums->range = range;
    sums->partial = (struct partial_sums){arena_take(arena, (size_t)MAX_TOTALS * room),
                                          {room, range.x, range.x * range.y}};
}

struct range sums_range(const struct sums *sums, float cell_ns) {
    struct range range = sums->range;
    range.item_ns *= cell_ns;
    return range;
}

static void fold(const struct sums *sums, int total_count, bool largest, float *totals) {
    assert(total_count <= MAX_TOTALS);
    float *values = sums->partial.values;
    int32_t count = sums->range.x * sums->range.y * sums->range.z;
    for (; count > FEW_ENOUGH; values += count, count = folded_count(count)) {
        const struct range range = {MAX_LANES, folded_count(count) / MAX_LANES, total_count,
                                    0.2f * FOLD_FACTOR};
        DEVICE_RUN(sums->device, smoke_fold, range, values, values + count, count, sums->partial.stride[0],
                   largest);
    }
    const struct range each_total = {total_count, 1, 1, (float)count};
    DEVICE_RUN(sums->device, smoke_total, each_total,
               {values, totals, count, sums->partial.stride[0], largest});
}

void sums_add_up(const struct sums *sums, int count, float *totals) {
    fold(sums, count, false, totals);
}

void sums_find_largest(const struct sums *sums, int count, float *totals) {
    fold(sums, count, true, totals);
}
