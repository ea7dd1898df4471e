// The law that turns a constraint's strain into an impulse.
#pragma once

#include "kernels/cloth/corners.h"

// One modulus of the fabric, over a time h.
struct modulus {
    float compliance; // 1 / (modulus·h²)
    float damping;    // the fabric's damping time / h
};

// A constraint of mobility w = Σ|∇C|²/m, met once in each Gauss-Seidel sweep, yields to a steady load as
// if its compliance were greater by w/2. XPBD leaves that in, and so cloth goes soft as its mesh is
// refined. Here it is taken out of the compliance beforehand.
#define SWEEP_COMPLIANCE 0.5f

// The compliance that is left for the element itself: a little, even when the sweep has used it all up.
INLINE lanes own_compliance(lanes compliance, lanes mobility) {
    return maximum(compliance - mobility * SWEEP_COMPLIANCE, compliance * 0.01f);
}

// What is left is a spring beside a dashpot, whose strain is kept in `memory` between sweeps. The
// dashpot never sees the sweep's passing corrections, so damping does not change the static stretch.
// This is the share by which it gives way in one sweep.
INLINE lanes yielding_of(lanes own, lanes compliance, float damping) {
    return own / (own + compliance * damping);
}

// Returns the tension × h². `preload` is strain that the spring has from other tensions than its own.
INLINE lanes tension_with(lanes strain, lanes preload, lanes mobility, lanes compliance, float damping,
                          float *memory) {
    lanes own = own_compliance(compliance, mobility);
    if (damping == 0)
        return (strain - preload) / (mobility + own);
    lanes yielding = yielding_of(own, compliance, damping);
    lanes kept = mix(load(memory), preload, yielding), soft = own * yielding;
    lanes pull = (strain - kept) / (mobility + soft);
    store(memory, kept + soft * pull);
    return pull;
}

// `geometry` is the element's compliance in a fabric whose modulus is 1.
INLINE lanes tension(lanes strain, lanes mobility, lanes geometry, struct modulus modulus, float *memory) {
    return tension_with(strain, splat(0), mobility, geometry * modulus.compliance, modulus.damping, memory);
}
