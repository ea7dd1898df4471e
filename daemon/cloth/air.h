// Air on cloth: the wind, and within a smoke grid that grid's own air. daemon/solvers/coupling.h has the
// order.
#pragma once

#include "daemon/archive.h"
#include "daemon/cloth/system.h"
#include "daemon/solvers/coupling.h"

// Comes before a teleport moves the cloth, so that any smoke within it can go along.
void cloth_air_note_teleport(struct cloth *cloth);

// These two go round a step. False if memory runs out or the device fails. If the smoke steps too, the
// step must fetch the nodes: see cloth_fetch_places().
bool cloth_air_note_start(const struct particle_system *system, const struct scene *scene,
                          struct error *error);
bool cloth_air_fill_coupling(const struct particle_system *system, const struct scene *scene,
                             struct coupling *coupling, struct error *error);

// Writes or reads, by vertex and in the archive's present section, what the air will do to the cloth in
// the next step. False on failure.
bool cloth_air_archive(struct cloth *cloth, struct archive *archive, struct error *error);

// Applies drag and lift as this outer substep of the step begins, if they are due.
void cloth_air_blow(struct cloth *cloth, const struct scene *scene, uint32_t outer);
