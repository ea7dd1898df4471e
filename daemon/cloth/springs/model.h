// A mass-spring cloth as the host sees it, whatever then runs it: its integrator, the substep that is
// stable, and each spring's constants for the present fabric.
#pragma once

#include "daemon/cloth/particles/method.h"
#include "daemon/cloth/springs/network.h"
#include "kernels/springs/forces.h"

enum { MAX_STAGES = 4 };

struct integrator {
    int stages;
    float shares[MAX_STAGES];  // of the substep, for which each stage's slopes stand
    float reaches[MAX_STAGES]; // of the substep, from its start to where the next stage looks
    double most_phase;         // it is stable for modes with ω·h up to this...
    double most_decay;         // ...and damping × ω² × h up to this
    double least_damping;      // what stops its own growth, in units of ω²·h³
};

struct spring_model {
    const struct integrator *integrator;
    struct network network;
    struct links links; // in host memory
    uint32_t block_count, row_count;
    uint32_t *filled; // by node, while the links are written

    // What the links were last tuned for.
    struct fabric fabric;
    double substep;
    double weakest_damping; // s
};

// False when memory runs out. Release the model either way.
bool model_create(struct spring_model *model, const struct rest_mesh *rest, enum cloth_solver solver);
void model_release(struct spring_model *model);

// As a method's time_scales and report, for a state that begins with its model.
struct time_scales model_time_scales(const void *state, const struct fabric *fabric);
void model_report(const void *state, const struct cloth *cloth, struct report *report);

// Gives the links their constants. True if they have changed.
bool model_tune(struct spring_model *model, const struct fabric *fabric, double substep);
