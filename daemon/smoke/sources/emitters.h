// Applies the scene's emitters to the cells that trails.h has found. To hold a value is to prescribe it
// there.
#pragma once

#include "daemon/smoke/solve/transport.h"
#include "daemon/smoke/sources/trails.h"

// The largest velocity component, relative to the wind, that any emitter which fills its cells is about to
// hold.
double emitters_held_speed(const struct trails *trails, const struct scene *scene);

// Holds the temperatures of the emitters that fill their cells. Call it both before and after a step.
void emitters_hold_whole(const struct trails *trails, const struct scene *scene, const struct air *air);

// Adds smoke, fuel and pigments, and holds temperatures, for one substep of transport.
void emitters_emit(const struct trails *trails, const struct scene *scene, const struct air *air);

// Holds velocities for one substep of the air.
void emitters_hold_velocity(const struct trails *trails, const struct scene *scene, const struct air *air);

// Adds suction to the right-hand side of the pressure solve.
void emitters_draw_air(const struct trails *trails, const struct air *air, float *b);

// Removes what was drawn in during one substep of transport.
void emitters_drain(const struct trails *trails, const struct air *air, const struct transport *transport);

// These two add the step's emission and suction to the ledger. Call device_wait() between them.
void emitters_download_tallies(struct trails *trails, const struct air *air);
void emitters_account(const struct trails *trails, const struct scene *scene, struct air *air);
