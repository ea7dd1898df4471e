// Filling a struct simd_error. Every function here accepts NULL for it.
#pragma once

#include "client/lib/client.h"
#include "proto/error.h"

__attribute__((format(printf, 3, 4))) void failure_set(struct simd_error *error, enum error_code code,
                                                       const char *format, ...);

// Puts text before the message of an error that is already set.
__attribute__((format(printf, 2, 3))) void failure_prefix(struct simd_error *error, const char *format, ...);

// Puts text after it.
__attribute__((format(printf, 2, 3))) void failure_append(struct simd_error *error, const char *format, ...);

// Sets the error and is false, so that a function can end with `return FAILURE(...)`.
#define FAILURE(error, ...) (failure_set(error, __VA_ARGS__), false)
#define FAILURE_OUT_OF_MEMORY(error) FAILURE(error, ERROR_LIMIT, "out of memory")
