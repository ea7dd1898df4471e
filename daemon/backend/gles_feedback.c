// Computing with ES 3.0, which has no compute shaders: a vertex shader's outputs go to a feedback buffer,
// and from there into a texture that the next draw reads, without leaving the GPU.
#include "daemon/backend/gles.h"

#include "daemon/backend/gles_api.h"

#include <stdio.h>
#include <string.h>

enum { MOST_ROW_BITS = 14, QUAD_BYTES = 16 };

static GLint largest_side(void) {
    GLint side = 0;
    gl.GetIntegerv(GL_MAX_TEXTURE_SIZE, &side);
    return side;
}

static int row_bits(void) {
    int bits = MOST_ROW_BITS;
    while (bits > 0 && 1 << bits > largest_side())
        bits--;
    return bits;
}

void gles_table_bind(const struct gles_table *table) {
    gl.ActiveTexture(GL_TEXTURE0 + table->unit);
    gl.BindTexture(GL_TEXTURE_2D, table->texture);
}

bool gles_table_create(struct gles_table *table, int unit, enum gles_texel texel, size_t count,
                       struct error *error) {
    const size_t row = (size_t)1 << row_bits(), height = (count + row - 1) / row;
    if (height > (size_t)largest_side() || count > INT32_MAX / QUAD_BYTES)
        return FAIL(error, ERROR_LIMIT,
                    "it needs a texture of %zu texels, which is more than GLES holds here", count);
    *table = (struct gles_table){texel, .unit = (uint32_t)unit, .count = (int32_t)count,
                                 .width = (int32_t)(count < row ? count : row)};
    gl.GenTextures(1, &table->texture);
    gles_table_bind(table);
    gl.TexStorage2D(GL_TEXTURE_2D, 1, texel == GLES_WORDS ? GL_R32UI : GL_RGBA32F, table->width,
                    (GLsizei)height);
    // These formats cannot be filtered, and a texture that asks for it reads as zeros.
    gl.TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    gl.TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    if (texel == GLES_FEEDBACK_QUADS) {
        gl.GenBuffers(1, &table->feedback_buffer);
        gl.BindBuffer(GL_COPY_WRITE_BUFFER, table->feedback_buffer);
        gl.BufferData(GL_COPY_WRITE_BUFFER, (GLsizeiptr)count * QUAD_BYTES, NULL, GL_DYNAMIC_COPY);
        gl.BindBuffer(GL_COPY_WRITE_BUFFER, 0);
    }
    return true;
}

void gles_table_release(struct gles_table *table) {
    gl.DeleteTextures(1, &table->texture);
    gl.DeleteBuffers(1, &table->feedback_buffer);
}

// The whole rows, and then the part of one. `source` is an address, or an offset in the unpack buffer.
static void fill_texture(const struct gles_table *table, uintptr_t source) {
    const bool words = table->texel == GLES_WORDS;
    const GLenum format = words ? GL_RED_INTEGER : GL_RGBA, type = words ? GL_UNSIGNED_INT : GL_FLOAT;
    const GLsizei rows = table->count / table->width, rest = table->count % table->width;
    const uintptr_t last_row =
        source + (size_t)(table->count - rest) * (words ? sizeof(uint32_t) : QUAD_BYTES);
    gles_table_bind(table);
    // NOLINTBEGIN(performance-no-int-to-ptr): GL takes offsets as pointers
    gl.TexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, table->width, rows, format, type, (const void *)source);
    if (rest > 0)
        gl.TexSubImage2D(GL_TEXTURE_2D, 0, 0, rows, rest, 1, format, type, (const void *)last_row);
    // NOLINTEND(performance-no-int-to-ptr)
}

void gles_table_write(const struct gles_table *table, const void *data) {
    fill_texture(table, (uintptr_t)data);
}

void gles_table_read(const struct gles_table *table, void *data) {
    const GLsizeiptr bytes = (GLsizeiptr)table->count * QUAD_BYTES;
    gl.BindBuffer(GL_COPY_READ_BUFFER, table->feedback_buffer);
    const void *mapped = gl.MapBufferRange(GL_COPY_READ_BUFFER, 0, bytes, GL_MAP_READ_BIT);
    if (mapped) { // otherwise gles_leave() has the error
        memcpy(data, mapped, (size_t)bytes);
        gl.UnmapBuffer(GL_COPY_READ_BUFFER);
    }
    gl.BindBuffer(GL_COPY_READ_BUFFER, 0);
}

static bool attach_shader(GLuint program, GLenum kind, const char *prelude, const char *source,
                          struct error *error) {
    char heading[64], log[sizeof error->message] = "";
    snprintf(heading, sizeof heading, "#version 300 es\n#define ROW_BITS %d\n", row_bits());
    const GLuint shader = gl.CreateShader(kind);
    GLint compiled = 0;
    gl.ShaderSource(shader, 3, (const char *[]){heading, prelude, source}, NULL);
    gl.CompileShader(shader);
    gl.GetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
    gl.GetShaderInfoLog(shader, sizeof log, NULL, log);
    gl.AttachShader(program, shader);
    gl.DeleteShader(shader); // it lasts as long as the program
    return compiled || FAIL(error, ERROR_UNAVAILABLE, "GLES did not compile a shader: %s", log);
}

bool gles_program_create(struct gles_program *program, const char *prelude, const char *source,
                         const char *const *samplers, const char *const *outputs, struct error *error) {
    *program = (struct gles_program){.name = gl.CreateProgram()};
    if (!attach_shader(program->name, GL_VERTEX_SHADER, prelude, source, error) ||
        !attach_shader(program->name, GL_FRAGMENT_SHADER, "", "void main() {}", error))
        return false;
    while (outputs[program->output_count])
        program->output_count++;
    char log[sizeof error->message] = "";
    GLint linked = 0;
    gl.TransformFeedbackVaryings(program->name, program->output_count, outputs, GL_INTERLEAVED_ATTRIBS);
    gl.LinkProgram(program->name);
    gl.GetProgramiv(program->name, GL_LINK_STATUS, &linked);
    gl.GetProgramInfoLog(program->name, sizeof log, NULL, log);
    if (!linked)
        return FAIL(error, ERROR_UNAVAILABLE, "GLES did not link a shader: %s", log);
    gl.UseProgram(program->name);
    for (GLint unit = 0; samplers[unit]; unit++)
        gl.Uniform1i(gl.GetUniformLocation(program->name, samplers[unit]), unit);
    gl.Enable(GL_RASTERIZER_DISCARD);
    return true;
}

void gles_program_release(struct gles_program *program) {
    gl.UseProgram(0);
    gl.DeleteProgram(program->name);
}

void gles_set_number(const struct gles_program *program, const char *uniform, double value) {
    gl.UseProgram(program->name);
    gl.Uniform1f(gl.GetUniformLocation(program->name, uniform), (float)value);
}

void gles_set_vector(const struct gles_program *program, const char *uniform, const double value[3]) {
    gl.UseProgram(program->name);
    gl.Uniform3f(gl.GetUniformLocation(program->name, uniform), (float)value[0], (float)value[1],
                 (float)value[2]);
}

// ES 3.0 leaves the result undefined while a buffer is bound both for feedback and for anything else.
void gles_run(const struct gles_program *program, const struct gles_table *table) {
    gl.UseProgram(program->name);
    gl.BindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, table->feedback_buffer);
    gl.BeginTransformFeedback(GL_POINTS);
    gl.DrawArrays(GL_POINTS, 0, table->count / program->output_count);
    gl.EndTransformFeedback();
    gl.BindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, 0);
    gl.BindBuffer(GL_PIXEL_UNPACK_BUFFER, table->feedback_buffer);
    fill_texture(table, 0);
    gl.BindBuffer(GL_PIXEL_UNPACK_BUFFER, 0);
}
