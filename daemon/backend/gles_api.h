// The EGL and OpenGL ES entry points, found at run time so that the daemon starts without them.
#pragma once

#include "proto/error.h"

#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES3/gl3.h>

// clang-format off
#define EGL_FUNCTIONS(X) \
    X(BindAPI) X(ChooseConfig) X(CreateContext) X(CreatePbufferSurface) X(DestroyContext) X(DestroySurface) \
    X(GetError) X(Initialize) X(MakeCurrent) X(ReleaseThread)

#define GL_FUNCTIONS(X) \
    X(ActiveTexture) X(AttachShader) X(BeginTransformFeedback) X(BindBuffer) X(BindBufferBase) \
    X(BindTexture) X(BufferData) X(CompileShader) X(CreateProgram) X(CreateShader) X(DeleteBuffers) \
    X(DeleteProgram) X(DeleteShader) X(DeleteTextures) X(DrawArrays) X(Enable) X(EndTransformFeedback) \
    X(Finish) X(GenBuffers) X(GenTextures) X(GetError) X(GetIntegerv) X(GetProgramInfoLog) X(GetProgramiv) \
    X(GetShaderInfoLog) X(GetShaderiv) X(GetString) X(GetUniformLocation) X(LinkProgram) X(MapBufferRange) \
    X(ShaderSource) X(TexParameteri) X(TexStorage2D) X(TexSubImage2D) X(TransformFeedbackVaryings) \
    X(Uniform1f) X(Uniform1i) X(Uniform3f) X(UnmapBuffer) X(UseProgram)
// clang-format on

// NOLINTBEGIN(bugprone-macro-parentheses): these declare members
#define EGL_MEMBER(name) __typeof__(egl##name) *name;
#define GL_MEMBER(name) __typeof__(gl##name) *name;
// NOLINTEND(bugprone-macro-parentheses)

// Both are filled by gles_api_load().
extern struct egl_api {
    EGL_FUNCTIONS(EGL_MEMBER)
    PFNEGLGETPLATFORMDISPLAYEXTPROC GetPlatformDisplayEXT;
    PFNEGLQUERYDEVICESEXTPROC QueryDevicesEXT; // may be NULL
} egl;

extern struct gl_api { GL_FUNCTIONS(GL_MEMBER) } gl;

// Once in a process. False if a library or a function is missing.
bool gles_api_load(struct error *error);
