// Divides a mesh's nodes into patches: runs of consecutive nodes that lie together, and so share few edges
// with other patches. They depend on the mesh alone, so results that depend on them are the same on every
// machine.
#pragma once

#include "daemon/geometry/mesh.h"

enum { MAX_PATCHES = 64, LEAST_PATCH_NODES = 240 };

// A power of two, such that each patch has at least `least_nodes`.
uint32_t patches_count(uint32_t node_count, uint32_t least_nodes);

// The first node of a patch, which is a multiple of MAX_LANES. Patch `patch_count` stands for the end. With
// half as many patches, each is exactly two of these.
uint32_t patches_start(uint32_t node_count, uint32_t patch_count, uint32_t patch);

// Renumbers the nodes by recursive coordinate bisection, down to patches of LEAST_PATCH_NODES.
// False when memory runs out.
bool patches_renumber(struct mesh *mesh, const double (*vertices)[3]);
