#pragma once

#include "client/lib/client.h"
#include "proto/address.h"

// A reader of a segment whose name is known. Should that end, it asks the socket for the world. NULL on
// failure.
struct simd_reader *reader_open_segment(const struct address *address, const char *world, const char *segment,
                                        struct simd_error *error);

// After SIMD_GONE: whether the daemon died with the segment open, and so never ended the world.
bool reader_is_orphaned(const struct simd_reader *reader);
