// The longest time step at which one Gauss-Seidel sweep gives constraints their true stiffness.
#pragma once

#include <stdint.h>

// Constraints of every kind that share a modulus are counted together, and have one time scale.
enum modulus_id { WARP, WEFT, SHEAR, BEND, MODULUS_COUNT };

enum {
    TIME_SCALE_OCTAVES = 128,
    BINS_PER_OCTAVE = 32,
    TIME_SCALE_BINS = TIME_SCALE_OCTAVES * BINS_PER_OCTAVE
};

// A histogram of 1 / (time step)², on a logarithmic scale. Starts zeroed.
struct time_scale_histogram {
    uint32_t counts[TIME_SCALE_BINS], total;
    float largest[TIME_SCALE_BINS];
};

// Adds one constraint, for a fabric whose density and modulus are 1. Its longest time step h is where the
// compliance that a sweep adds, SWEEP_COMPLIANCE × w × h², reaches `share` of its own. w is its inverse
// effective mass.
void time_scale_add(struct time_scale_histogram *histogram, float inverse_effective_mass,
                    float unit_stiffness, float share);

void time_scale_merge(struct time_scale_histogram *histogram, const struct time_scale_histogram *other);

// The longest time step that resolves a fraction `share` of the constraints, for a density and modulus of 1;
// infinite if there are none. For a real fabric, multiply by √(density / modulus). The remaining constraints,
// on slivers, are left softer, so that they do not slow the whole cloth.
double time_scale_seconds(const struct time_scale_histogram *histogram, double share);
