// Plays a scene's skeletons, and poses the meshes of their colliders by linear blend skinning. Solvers then
// see such a collider as a mesh that deforms.
#pragma once

#include "daemon/scene/animation/playback.h"

// Zero for a scene without skeletons.
struct animation {
    struct playback *playbacks; // in the order of the skeletons
    struct skinned_mesh {
        struct value *positions; // NULL for a collider without a skeleton
        uint64_t inputs[4];      // the revisions that those were found from
        uint64_t revision;
    } * meshes; // in the order of the colliders
    uint32_t playback_count, mesh_count;
};

// The animation of a scene that follows `old_scene`, which may be NULL. Fills the scene's skinned meshes.
// False on failure; release it either way.
bool animation_follow(struct animation *animation, struct scene *scene, const struct value *tree,
                      const struct animation *old, const struct scene *old_scene, bool teleport,
                      struct error *error);

// Moves on to the end of the next step, after the ramps have. True if a clip has leapt back to its start.
bool animation_advance(struct animation *animation, struct scene *scene);

bool animation_is_playing(const struct animation *animation, const struct scene *scene);

// Writes or reads where the clips are.
bool animation_archive(struct animation *animation, struct scene *scene, struct archive *archive);

size_t animation_bytes(const struct animation *animation);
void animation_release(struct animation *animation);
