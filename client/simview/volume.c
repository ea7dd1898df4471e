#include "client/simview/volume.h"

static const float TYPICAL_DEPTH = 2.2f; // optical, through a typical part of the smoke
static const float DEPTH_WITH_FLAME = 0.8f;
static const float FAINTEST_MEAN = 0.001f;  // thinner smoke is let fade, or a cleared room would look full
static const float INVISIBLE_DEPTH = 0.02f; // optical, across the whole grid

static const float DIMMEST_FLAME = 1e5f; // W/m³, summed through it; what is dimmer fades

struct grid {
    const float *density, *flame; // the second may be NULL
    size_t cells[3], strides[3];
    const float (*colours)[3]; // may be NULL
};

static float density_at(const struct grid *grid, size_t index) {
    const float density = grid->density[index];
    return density > 0 && isfinite(density) ? density : 0;
}

// The sum of density along the column that a typical particle of smoke is in.
static double typical_column(const struct grid *grid, int axis) {
    const int inner = axis == 0 ? 1 : 0, outer = axis == 2 ? 1 : 2;
    double total = 0, weighted = 0;
    for (size_t j = 0; j < grid->cells[outer]; j++) {
        for (size_t i = 0; i < grid->cells[inner]; i++) {
            const size_t start = j * grid->strides[outer] + i * grid->strides[inner];
            double column = 0;
            for (size_t k = 0; k < grid->cells[axis]; k++)
                column += density_at(grid, start + k * grid->strides[axis]);
            total += column;
            weighted += column * column;
        }
    }
    return total > 0 ? weighted / total : 0;
}

// Goes by the direction in which the smoke is thinnest, so that a tall plume or a flat grid still shows.
// Smoke is drawn thinner where it may hide a flame.
static float choose_opacity(const struct grid *grid, float cell_size) {
    double column = INFINITY, fewest_cells = INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        column = fmin(column, typical_column(grid, axis));
        fewest_cells = fmin(fewest_cells, (double)grid->cells[axis]);
    }
    return (float)((grid->flame ? DEPTH_WITH_FLAME : TYPICAL_DEPTH) /
                   (fmax(column, FAINTEST_MEAN * fewest_cells) * cell_size));
}

// In cells. Also finds the peak.
static struct box visible_cells(const struct grid *grid, struct volume *volume) {
    const float least = INVISIBLE_DEPTH / (volume->opacity * box_diagonal(volume->grid));
    struct box cells = EMPTY_BOX;
    for (size_t z = 0, index = 0; z < grid->cells[2]; z++) {
        for (size_t y = 0; y < grid->cells[1]; y++) {
            for (size_t x = 0; x < grid->cells[0]; x++, index++) {
                if (density_at(grid, index) > least ||
                    (grid->flame && grid->flame[index] > DIMMEST_FLAME / 100)) {
                    box_include(&cells, (vec){(float)x, (float)y, (float)z});
                    volume->peak = fmaxf(volume->peak, density_at(grid, index));
                }
            }
        }
    }
    return cells;
}

// Returns the next texel.
static float *put_texel(float *texel, const struct grid *grid, size_t index, float peak) {
    const float value = *texel++ = density_at(grid, index) / peak;
    for (int k = 0; grid->colours && k < 3; k++) {
        const float pigment = value * (1 - grid->colours[index][k]);
        *texel++ = k < 2 ? pigment : 1 - pigment;
    }
    return texel;
}

// Fills `glow` with the flame in the cells of the texels, which begin at `start`.
static bool crop_flame(const struct grid *flame, size_t start, struct volume *volume) {
    const float column = (float)fmin(typical_column(flame, 0), typical_column(flame, 2));
    float *texel = vector_extend(&volume->glow, sizeof *texel,
                                 (size_t)volume->size[0] * volume->size[1] * volume->size[2]);
    for (size_t z = 0; texel && z < volume->size[2]; z++)
        for (size_t y = 0; y < volume->size[1]; y++)
            for (size_t x = 0; x < volume->size[0]; x++)
                *texel++ = density_at(flame, start + z * flame->strides[2] + y * flame->strides[1] + x) /
                           fmaxf(column, DIMMEST_FLAME);
    return texel != NULL;
}

// Keeps one more cell on each side, for the smoke to thin out over.
static bool crop(const struct grid *grid, struct box cells, struct volume *volume) {
    size_t start = 0;
    for (int axis = 0; axis < 3; axis++) {
        const float low = fmaxf(cells.low[axis] - 1, 0),
                    high = fminf(cells.high[axis] + 2, (float)grid->cells[axis]);
        start += (size_t)low * grid->strides[axis];
        volume->size[axis] = (uint32_t)(high - low);
        volume->box.low[axis] = volume->grid.low[axis] + low * volume->cell_size;
        volume->box.high[axis] = volume->grid.low[axis] + high * volume->cell_size;
    }
    float *texel =
        vector_extend(&volume->texels, sizeof *texel,
                      (size_t)volume->size[0] * volume->size[1] * volume->size[2] * (grid->colours ? 4 : 1));
    if (!texel)
        return false;
    for (size_t z = 0; z < volume->size[2]; z++)
        for (size_t y = 0; y < volume->size[1]; y++)
            for (size_t x = 0; x < volume->size[0]; x++)
                texel = put_texel(texel, grid, start + z * grid->strides[2] + y * grid->strides[1] + x,
                                  volume->peak);
    struct grid flame = *grid;
    flame.density = grid->flame;
    return !grid->flame || crop_flame(&flame, start, volume);
}

bool volume_fill(struct volume *volume, const struct simd_frame *frame, float opacity) {
    const float last_opacity = volume->opacity > 0 ? volume->opacity : INFINITY;
    *volume = (struct volume){
        .grid = EMPTY_BOX, .texels = volume->texels, .glow = volume->glow, .peak = FAINTEST_MEAN};
    volume->texels.count = volume->glow.count = 0;
    const struct simd_field *density = simd_find(frame, "smoke.density");
    const struct simd_field *placement = simd_find(frame, "smoke.placement");
    if (!density || density->rank != 3 || density->bytes == 0 || !placement ||
        placement->bytes != sizeof(float[4]))
        return true;
    const size_t nx = density->shape[2], ny = density->shape[1], nz = density->shape[0];
    const struct simd_field *colour = simd_find(frame, "smoke.color"),
                            *flame = simd_find(frame, "smoke.flame");
    volume->is_coloured = colour && colour->bytes == 3 * density->bytes;
    const struct grid grid = {density->data,
                              flame && flame->bytes == density->bytes ? flame->data : NULL,
                              {nx, ny, nz},
                              {1, nx, nx * ny},
                              volume->is_coloured ? colour->data : NULL};
    volume->cell_size = ((const float *)placement->data)[3];
    volume->grid.low = vec_load(placement->data);
    volume->grid.high = volume->grid.low + (vec){(float)nx, (float)ny, (float)nz} * volume->cell_size;
    volume->opacity = opacity > 0 ? opacity : fminf(choose_opacity(&grid, volume->cell_size), last_opacity);
    const struct box cells = visible_cells(&grid, volume);
    return box_is_empty(cells) || crop(&grid, cells, volume);
}
