// The header of a PLY file: its elements, their properties, and which of those simd has a use for.
#pragma once

#include "client/lib/vector.h"
#include "client/loader/base/scalar.h"
#include "client/loader/base/words.h"

enum ply_kind { PLY_OTHER, PLY_VERTEX, PLY_FACE, PLY_STRIPS };

// Those that are single numbers come first.
enum ply_role {
    PLY_X,
    PLY_Y,
    PLY_Z,
    PLY_U,
    PLY_V,
    PLY_RED,
    PLY_GREEN,
    PLY_BLUE,
    PLY_ALPHA,
    PLY_INDICES,
    PLY_CORNER_UVS,
    PLY_UNUSED
};

struct ply_property {
    enum ply_role role;
    enum scalar scalar, length_scalar;
    bool is_list;
};

struct ply_element {
    enum ply_kind kind;
    size_t count;
    size_t first_property, property_count;
    unsigned roles; // a bit for each that it has
};

// Starts zeroed. Release it even after a failure.
struct ply_header {
    bool is_binary, is_big_endian;
    struct vector elements, properties;
};

// Stops before the line ending of `end_header`. False on failure.
bool ply_header_read(struct ply_header *header, struct words *words, struct simd_error *error);
void ply_header_release(struct ply_header *header);
