// What emitters give over a period of several of the world's steps, so that a burst counts for its own
// length.
#pragma once

#include "daemon/archive.h"
#include "daemon/list.h"
#include "proto/scene.h"

// Starts zeroed. Each list is in the order of the emitters' names.
struct emitter_means {
    // As the last step had them, but with the share of each rate that the period has gathered so far.
    LIST(struct emitter_def) gathered, spare;
};

// For each of the world's steps. False when memory runs out.
bool emitter_means_add_step(struct emitter_means *means, const struct scene *scene);

// Ends the period. Gives the scene with its emitters' means, which last until the next step is added.
struct scene emitter_means_take(struct emitter_means *means, const struct scene *scene);

// Forgets the emitters that a patch has removed.
void emitter_means_commit(struct emitter_means *means, const struct scene *scene);

bool emitter_means_archive(struct emitter_means *means, const struct scene *scene, struct archive *archive,
                           struct error *error);

void emitter_means_free(struct emitter_means *means);
