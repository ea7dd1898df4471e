// Writes one world's passes into the programs of kernels/cuda/program.h.
//
// A frame's programs follow one another in one image, and the next frame's are written over them. Most come
// out the same, and the device fetches only the pages that have changed.
#pragma once

#include "daemon/backend/cuda/gpu.h"
#include "daemon/backend/device.h"
#include "kernels/cuda/program.h"

enum { KNOWN_TASKS = 2048 };

// A finished program, and what its launch needs.
struct launch {
    struct program program;
    enum entry_point entry_point;
    uint32_t blocks; // in its widest task, apart from lists that have a count
};

// Starts zeroed.
struct program_writer {
    struct image *image; // the newest; older ones follow it until the device has done with them
    uint32_t used;       // bytes of the image, in this frame
    uint32_t first;      // of the program that is being written
    uint32_t instruction_count;
    uint32_t loop_heads[MOST_LOOP_DEPTH], loop_depth; // of the open loops; a program cannot end within one
    enum entry_point entry_point;
    uint32_t blocks;
    float cpu_ns;                      // what its passes would take one core, with one turn of each loop
    uint32_t known_tasks[KNOWN_TASKS]; // by hash: where such a task was last written in this frame, or 0
};

static inline bool program_is_empty(const struct program_writer *writer) {
    return writer->used == writer->first;
}

CUresult program_add_pass(struct program_writer *writer, const struct pass *pass);

// Both addresses must be within the device's reach.
CUresult program_add_copy(struct program_writer *writer, void *to, const void *from, uint32_t bytes);

// The data becomes part of the program.
CUresult program_add_upload(struct program_writer *writer, void *to, const void *data, uint32_t bytes);

// See device_loop().
CUresult program_begin_loop(struct program_writer *writer);
CUresult program_end_loop(struct program_writer *writer, const uint32_t *while_set);

// Ends a program that is not empty, and begins the next.
struct launch program_finish(struct program_writer *writer);

// For when the device has run every finished program, and no other is begun. The next is written at the start
// of the image.
void program_rewind(struct program_writer *writer);

// After a failure: drops the program that is being written, and assumes that the device fetched no page of
// the finished ones. program_rewind() must come before the next.
void program_discard(struct program_writer *writer);

// The device must be idle.
void program_writer_release(struct program_writer *writer);
