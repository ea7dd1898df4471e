// A frame's smoke, cut down to the cells that show and made ready for a texture.
#pragma once

#include "client/lib/client.h"
#include "client/lib/vector.h"
#include "client/simview/space.h"

struct volume {
    struct box grid; // the whole of it, in metres; empty if the frame has no smoke
    float cell_size;
    struct box box; // around the texels
    uint32_t size[3];
    struct vector texels; // float [z, y, x]: density over `peak`; none if there is nothing to see
    // If so, each texel has three more numbers: that value times the smoke's lack of red and of green, and 1
    // less the same for blue. A texture that lacks them reads 0, 0 and 1 there, which is white.
    bool is_coloured;
    struct vector glow; // float, as the texels: flame, so that a typical ray sums to 1; none without flame
    float peak;
    float opacity; // extinction per metre at density 1
};

// An `opacity` of 0 is chosen to suit the smoke, whatever its scale. It never rises from one frame to the
// next, so that smoke which clears is seen to. False if memory ran out.
bool volume_fill(struct volume *volume, const struct simd_frame *frame, float opacity);
