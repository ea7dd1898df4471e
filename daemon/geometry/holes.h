// Hole filling. A character's mesh is seldom watertight: it is open at the eyes and the mouth, or wherever
// one part enters another. It must still have an inside, or cloth that is pressed into it has no way out.
#pragma once

#include "daemon/geometry/mesh.h"

// Makes a solid of a repaired mesh that is open. Holes are filled with triangles between their own nodes,
// except that a piece which is a sheet or a cup gets a second side instead. The mesh at most doubles, and
// stays as it is if no piece encloses anything. False when memory runs out.
bool mesh_fill_holes(struct mesh *mesh, const double (*vertices)[3]);
