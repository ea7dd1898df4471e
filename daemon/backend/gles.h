// The GLES 3.0 backend: a CPU device with a context of its own beside it, which needs no display.
// Kernels run on the CPU as usual, and a method that has shaders runs those by transform feedback.
#pragma once

#include "daemon/backend/device.h"

// Whether worlds can run on GLES. `reason` says why not, or on what, and stays valid.
bool gles_available(const char **reason);

// Gives a CPU device a context on EGL's device number `ordinal` or, if that is -1, on the first that
// works. On failure the device is left as it was.
bool gles_attach(struct device *device, int32_t ordinal, struct error *error);

bool gles_is_attached(const struct device *device);

// All that follows must be called between these two. Leaving is false if any of it failed.
bool gles_enter(struct device *device, struct error *error);
bool gles_leave(struct error *error);

// Between those two: finishes the draws so far, and calls device_yield(). On failure the context is left.
bool gles_yield(struct device *device, struct error *error);

enum gles_texel {
    GLES_WORDS,         // uint32
    GLES_QUADS,         // four floats
    GLES_FEEDBACK_QUADS // likewise, and a program can write them
};

// A flat array that shaders read at random: a texture with rows of 2^ROW_BITS texels.
struct gles_table {
    enum gles_texel texel;
    uint32_t texture, feedback_buffer, unit;
    int32_t count, width;
};

// For a zeroed table, which needs releasing even on failure.
bool gles_table_create(struct gles_table *table, int unit, enum gles_texel texel, size_t count,
                       struct error *error);
void gles_table_release(struct gles_table *table);

void gles_table_bind(const struct gles_table *table);
void gles_table_write(const struct gles_table *table, const void *data);

// What a program last wrote to it.
void gles_table_read(const struct gles_table *table, void *data);

// A vertex shader whose outputs are each a vec4.
struct gles_program {
    uint32_t name;
    int32_t output_count;
};

// Compiles `prelude` and `source` as one shader. `samplers` names the tables in the order of their units,
// and both lists end with NULL. Release the program even on failure.
bool gles_program_create(struct gles_program *program, const char *prelude, const char *source,
                         const char *const *samplers, const char *const *outputs, struct error *error);
void gles_program_release(struct gles_program *program);

void gles_set_number(const struct gles_program *program, const char *uniform, double value);
void gles_set_vector(const struct gles_program *program, const char *uniform, const double value[3]);

// Runs as many vertices as fill the table, which they may also read: it changes when all are done.
void gles_run(const struct gles_program *program, const struct gles_table *table);
