#include "client/simview/drawing/volume.h"

#include <sys/param.h>

static const float TYPICAL_DEPTH = 2.2f; // optical, through a typical part of the smoke
static const float DEPTH_WITH_FLAME = 1.3f;
static const float FAINTEST_MEAN = 0.001f;  // thinner smoke is let fade, or a cleared room would look full
static const float INVISIBLE_DEPTH = 0.02f; // optical, across the whole grid

static const float DIMMEST_FLAME = 1e5f; // W/m³, summed through it; what is dimmer fades

static const float FADING_SHARE = 0.15f; // of the grid's length, over which smoke fades towards an open face

struct grid {
    const float *density;
    const struct grid *flame; // may be NULL
    uint32_t open_faces;
    size_t cells[3], strides[3];
    const float (*colours)[3]; // may be NULL
};

static float density_at(const struct grid *grid, size_t index) {
    const float density = grid->density[index];
    return density > 0 && isfinite(density) ? density : 0;
}

// The share that is drawn, which falls to nothing at each open face so that the smoke is not sliced there.
static float fade_along(const struct grid *grid, int axis, size_t cell) {
    const float place = ((float)cell + 0.5f) / (float)grid->cells[axis];
    float share = 1;
    for (int side = 0; side < 2; side++)
        if (grid->open_faces >> (2 * axis + side) & 1)
            share = fminf(share, (side ? 1 - place : place) / FADING_SHARE);
    return share * share * (3 - 2 * share);
}

static size_t index_of(const struct grid *grid, const size_t at[3]) {
    return at[0] + at[1] * grid->strides[1] + at[2] * grid->strides[2];
}

static float faded_at(const struct grid *grid, const size_t at[3]) {
    const float density = density_at(grid, index_of(grid, at));
    return density > 0 && grid->open_faces ? density * fade_along(grid, 0, at[0]) *
                                                 fade_along(grid, 1, at[1]) * fade_along(grid, 2, at[2])
                                           : density;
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

// Widens `cells` to hold those with more than `least`, in units of `scale` cells, and returns the peak.
static float include_visible(const struct grid *grid, float least, float scale, struct box *cells) {
    float peak = 0;
    for (size_t z = 0, index = 0; z < grid->cells[2]; z++)
        for (size_t y = 0; y < grid->cells[1]; y++)
            for (size_t x = 0; x < grid->cells[0]; x++, index++)
                if (density_at(grid, index) > least) {
                    box_include(cells, (vec){(float)x, (float)y, (float)z} / scale);
                    peak = fmaxf(peak, density_at(grid, index));
                }
    return peak;
}

// Returns the next texel.
static float *put_texel(float *texel, const struct grid *grid, const size_t at[3], float peak) {
    const float value = *texel++ = faded_at(grid, at) / peak;
    for (int k = 0; grid->colours && k < 3; k++) {
        const float pigment = value * (1 - grid->colours[index_of(grid, at)][k]);
        *texel++ = k < 2 ? pigment : 1 - pigment;
    }
    return texel;
}

// `first` is in the grid's own cells, each of which spans `scale` texels of the smoke.
static bool crop(const struct grid *grid, const size_t first[3], const struct volume *volume, size_t scale,
                 float peak, struct vector *texels) {
    const size_t size[3] = {volume->size[0] / scale, volume->size[1] / scale, volume->size[2] / scale};
    float *texel =
        vector_extend(texels, sizeof *texel, size[0] * size[1] * size[2] * (grid->colours ? 4 : 1));
    for (size_t z = 0; texel && z < size[2]; z++)
        for (size_t y = 0; y < size[1]; y++)
            for (size_t x = 0; x < size[0]; x++)
                texel = put_texel(texel, grid, (size_t[]){first[0] + x, first[1] + y, first[2] + z}, peak);
    return texel != NULL;
}

static void find_lamp(struct volume *volume) {
    const float *glow = volume->glow.items, cell = volume->cell_size * (float)volume->detail;
    double sum = 0, squares = 0, moment[3] = {0};
    for (uint32_t z = 0; z < volume->size[2] / volume->detail; z++)
        for (uint32_t y = 0; y < volume->size[1] / volume->detail; y++)
            for (uint32_t x = 0; x < volume->size[0] / volume->detail; x++, glow++) {
                const vec place = (vec){(float)x, (float)y, (float)z} + 0.5f;
                sum += *glow;
                squares += *glow * vec_dot(place, place);
                for (int axis = 0; axis < 3; axis++)
                    moment[axis] += *glow * place[axis];
            }
    if (sum == 0)
        return;
    const vec centre = {(float)(moment[0] / sum), (float)(moment[1] / sum), (float)(moment[2] / sum)};
    volume->flame.centre = volume->box.low + centre * cell;
    volume->flame.radius = cell * sqrtf(fmaxf((float)(squares / sum) - vec_dot(centre, centre), 1));
    volume->flame.area = (float)sum * cell * cell;
}

// Keeps whole cells of the air, and one more on each side for the smoke to thin out over.
static bool fill_texels(const struct grid *grid, struct volume *volume) {
    const size_t detail = volume->detail;
    struct box cells = EMPTY_BOX;
    const float least = INVISIBLE_DEPTH / (volume->opacity * box_diagonal(volume->grid));
    volume->peak = fmaxf(include_visible(grid, least, (float)detail, &cells), FAINTEST_MEAN);
    if (grid->flame)
        include_visible(grid->flame, DIMMEST_FLAME / 100, 1, &cells);
    if (box_is_empty(cells))
        return true;
    size_t first[3], fine_first[3];
    for (int axis = 0; axis < 3; axis++) {
        first[axis] = (size_t)fmaxf(cells.low[axis] - 1, 0);
        fine_first[axis] = first[axis] * detail;
        const size_t end = MIN(((size_t)cells.high[axis] + 2) * detail, grid->cells[axis]);
        volume->size[axis] = (uint32_t)(end - fine_first[axis]);
        volume->box.low[axis] = volume->grid.low[axis] + (float)fine_first[axis] * volume->cell_size;
        volume->box.high[axis] = volume->grid.low[axis] + (float)end * volume->cell_size;
    }
    if (!crop(grid, fine_first, volume, 1, volume->peak, &volume->texels))
        return false;
    if (!grid->flame)
        return true;
    const float column = (float)fmin(typical_column(grid->flame, 0), typical_column(grid->flame, 2));
    if (!crop(grid->flame, first, volume, detail, fmaxf(column, DIMMEST_FLAME), &volume->glow))
        return false;
    find_lamp(volume);
    return true;
}

static struct grid grid_of(const struct simd_frame *frame, const struct simd_field *field) {
    const struct simd_field *open = simd_find(frame, "smoke.open_faces");
    const size_t nx = field->shape[2], ny = field->shape[1], nz = field->shape[0];
    return (struct grid){field->data,
                         .open_faces = open && open->bytes > 0 ? *(const uint32_t *)open->data : 0,
                         .cells = {nx, ny, nz}, .strides = {1, nx, nx * ny}};
}

// How many of the smoke's cells lie along each of the flame's, or 0 if the two do not match.
static uint32_t detail_over(const struct simd_field *density, const struct simd_field *flame) {
    if (!flame || flame->rank != 3 || flame->bytes == 0)
        return 0;
    const uint32_t detail = density->shape[0] / flame->shape[0];
    for (int axis = 0; axis < 3; axis++)
        if (density->shape[axis] != detail * flame->shape[axis])
            return 0;
    return detail;
}

bool volume_fill(struct volume *volume, const struct simd_frame *frame, float opacity) {
    const float last_opacity = volume->opacity > 0 ? volume->opacity : INFINITY;
    *volume = (struct volume){.grid = EMPTY_BOX, .texels = volume->texels, .glow = volume->glow};
    volume->texels.count = volume->glow.count = 0;
    const struct simd_field *density = simd_find(frame, "smoke.density");
    const struct simd_field *placement = simd_find(frame, "smoke.placement");
    if (!density || density->rank != 3 || density->bytes == 0 || !placement ||
        placement->bytes != sizeof(float[4]))
        return true;

    const struct simd_field *colour = simd_find(frame, "smoke.color"),
                            *flame = simd_find(frame, "smoke.flame");
    volume->is_coloured = colour && colour->bytes == 3 * density->bytes;
    volume->flame.is_published = detail_over(density, flame) > 0;
    volume->detail = MAX(detail_over(density, flame), 1);
    const struct grid flame_grid = volume->flame.is_published ? grid_of(frame, flame) : (struct grid){0};
    struct grid grid = grid_of(frame, density);
    grid.flame = volume->flame.is_published ? &flame_grid : NULL;
    grid.colours = volume->is_coloured ? colour->data : NULL;

    volume->cell_size = ((const float *)placement->data)[3];
    volume->grid.low = vec_load(placement->data);
    volume->grid.high =
        volume->grid.low +
        (vec){(float)grid.cells[0], (float)grid.cells[1], (float)grid.cells[2]} * volume->cell_size;
    volume->opacity = opacity > 0 ? opacity : fminf(choose_opacity(&grid, volume->cell_size), last_opacity);
    return fill_texels(&grid, volume);
}
