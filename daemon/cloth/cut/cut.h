// Cutting and tearing, which follow each step and change the cloths for the next.
#pragma once

#include "daemon/cloth/cast.h"
#include "daemon/cloth/cut/blade.h"
#include "daemon/cloth/cut/cutter.h"

// What cuts keep only so as not to allocate again. Zero to begin with.
struct cutting {
    struct cutter cutter;
    struct blade blade;
    struct node_list fronts;
};

// Whether anything in the scene could cut or tear the cloth.
bool cutting_threatens(const struct scene *scene, const struct cloth_def *def);

// The most vertices that a cloth may come to have.
uint32_t cutting_vertex_limit(uint32_t given_vertices);

// These two go round a step, within the obstacles' own. False faults the world.
bool cutting_note_start(const struct cast *cast, const struct scene *scene, struct error *error);
bool cutting_apply(struct cutting *cutting, struct cast *cast, const struct scene *scene,
                   struct error *error);

void cutting_release(struct cutting *cutting);
