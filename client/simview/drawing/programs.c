#include "client/simview/drawing/programs.h"

#include "client/lib/failure.h"
#include "client/simview/drawing/uniforms.h"

#define EMBED(name, file)                                                                                 \
    __asm__(".pushsection .rodata\n" #name ":\n.incbin \"shaders/view/" file "\"\n.byte 0\n.popsection"); \
    extern const char name[] __attribute__((visibility("hidden")))

EMBED(view_glsl, "view.glsl");
EMBED(light_glsl, "light.glsl");
EMBED(body_vert, "body.vert");
EMBED(cover_vert, "cover.vert");
EMBED(depth_frag, "depth.frag");
EMBED(body_frag, "body.frag");
EMBED(backdrop_frag, "backdrop.frag");
EMBED(smoke_light_frag, "smoke_light.frag");
EMBED(caption_frag, "caption.frag");

#define TEXT_OF(value) #value
#define DEFINITION_OF(name) "#define " #name " " TEXT_OF(name) "\n"

static bool attach(GLuint program, GLenum type, const char *main, struct simd_error *error) {
    const char *parts[] = {"#version 300 es\n" DEFINITION_OF(LIGHT_COUNT) DEFINITION_OF(STRAIN_DECADES),
                           view_glsl, type == GL_FRAGMENT_SHADER ? light_glsl : "", main};
    const GLuint shader = glCreateShader(type);
    glShaderSource(shader, sizeof parts / sizeof *parts, parts, NULL);
    glCompileShader(shader);
    glAttachShader(program, shader);
    GLint compiled = GL_FALSE;
    char log[512] = "";
    glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
    glGetShaderInfoLog(shader, sizeof log, NULL, log);
    glDeleteShader(shader);
    return compiled || FAILURE(error, ERROR_INTERNAL, "a shader does not compile: %s", log);
}

static bool link_program(GLuint program, struct simd_error *error) {
    glLinkProgram(program);
    GLint linked = GL_FALSE;
    char log[512] = "";
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    glGetProgramInfoLog(program, sizeof log, NULL, log);
    return linked || FAILURE(error, ERROR_INTERNAL, "the shaders do not link: %s", log);
}

GLuint program_build(enum program which, struct simd_error *error) {
    static const struct {
        const char *vertex, *fragment;
    } sources[PROGRAM_COUNT] = {
        [PROGRAM_DEPTH] = {body_vert, depth_frag},
        [PROGRAM_BODY] = {body_vert, body_frag},
        [PROGRAM_BACKDROP] = {cover_vert, backdrop_frag},
        [PROGRAM_SMOKE_LIGHT] = {cover_vert, smoke_light_frag},
        [PROGRAM_CAPTION] = {cover_vert, caption_frag},
    };
    static const char *const samplers[TEXTURE_COUNT] = {
        [TEXTURE_SUN] = "sun_shadow",          [TEXTURE_SKY] = "sky_shadows",
        [TEXTURE_DENSITY] = "smoke_density",   [TEXTURE_FLAME] = "smoke_flame",
        [TEXTURE_SMOKE_LIGHT] = "smoke_light",
    };
    const GLuint program = glCreateProgram();
    if (!attach(program, GL_VERTEX_SHADER, sources[which].vertex, error) ||
        !attach(program, GL_FRAGMENT_SHADER, sources[which].fragment, error) ||
        !link_program(program, error)) {
        glDeleteProgram(program);
        return 0;
    }
    glUseProgram(program);
    glUniformBlockBinding(program, glGetUniformBlockIndex(program, "View"), 0);
    for (int unit = 0; unit < TEXTURE_COUNT; unit++)
        glUniform1i(glGetUniformLocation(program, samplers[unit]), unit);
    return program;
}
