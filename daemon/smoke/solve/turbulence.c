#include "daemon/smoke/solve/turbulence.h"

#include "daemon/geometry/point.h"
#include "kernels/list.h"

#include <xxhash.h>

#define WAVE_MEAN_SQUARE (8.0 / 15) // of wave_at()
#define LEAST_WAVELENGTH 4          // cells

// Uniform from -1 to 1.
static float draw(uint64_t *state) {
    *state = XXH3_64bits(state, sizeof *state);
    return (float)(*state >> 40) * 0x1p-23f - 1;
}

static point draw_direction(uint64_t *state) {
    for (;;) {
        point place = {0};
        for (int axis = 0; axis < 3; axis++)
            place[axis] = draw(state);
        if (point_length(place) < 1 && point_length(place) > 0.1f)
            return point_unit(place);
    }
}

// An eddy is half a wavelength across. Each wave drifts by up to half a turn as an eddy turns over.
static struct plane_wave draw_wave(const struct air *air, uint64_t *state) {
    const struct turbulence_def *def = &air->def.turbulence;
    const point along = draw_direction(state), across = point_unit(point_cross(along, draw_direction(state)));
    const double wavelength = fmax(def->scale * (2 + draw(state)), LEAST_WAVELENGTH * air->def.cell_size);
    const double kick = def->strength * air_substep_seconds(air) / sqrt(TURBULENCE_WAVES * WAVE_MEAN_SQUARE);
    struct plane_wave wave;
    double phase = draw(state);
    phase += air->turbulence_age * draw(state) / 2;
    for (int axis = 0; axis < 3; axis++) {
        wave.turns[axis] = (float)(along[axis] * air->def.cell_size / wavelength);
        wave.kick[axis] = (float)(across[axis] * kick);
        phase += along[axis] * air->def.origin[axis] / wavelength;
    }
    wave.phase = (float)(phase - floor(phase));
    return wave;
}

void turbulence_stir(struct air *air, struct vector_field *swirl) {
    const struct turbulence_def *def = &air->def.turbulence;
    struct smoke_stir_args args = {air->grid, air->channels.of[CHANNEL_SMOKE],
                                   .adds = swirl->along[0] != NULL};
    if (!args.adds)
        *swirl = scratch_borrow_vectors(&air->scratch);
    args.swirl = *swirl;
    uint64_t state = def->seed;
    for (int k = 0; k < TURBULENCE_WAVES; k++)
        args.waves[k] = draw_wave(air, &state);
    device_queue(air->device, KERNEL_ID_smoke_stir, grid_cells(&air->grid, 2), &args, sizeof args);
    for (int axis = 0; axis < 3; axis++)
        grid_wrap(&air->grid, air->device, swirl->along[axis]);
    air->turbulence_age += air_substep_seconds(air) * sqrt(def->strength / def->scale);
}
