// How short a time step the elements of one modulus ask for.
#pragma once

#include <stdint.h>

enum { DEMAND_BINS = 512 };

// A histogram, by half octaves. Zero to begin with.
struct demand {
    uint32_t counts[DEMAND_BINS], total;
    float largest[DEMAND_BINS];
};

// Counts an element, by its mobility and compliance in a fabric of density and modulus 1. `share` is
// how much of that compliance the sweep may use up before the element's stiffness goes wrong.
void demand_add(struct demand *demand, float mobility, float geometry, float share);

// The longest time that suits nine elements in ten, in that fabric; in another it is longer by
// √(density / modulus). The few slivers beyond are left softer, and never slow the whole cloth.
double demand_seconds(const struct demand *demand);
