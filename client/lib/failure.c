#include "client/lib/failure.h"

#include "proto/text.h"

#include <stdio.h>
#include <string.h>

void failure_set(struct simd_error *error, enum error_code code, const char *format, ...) {
    if (!error)
        return;
    snprintf(error->code, sizeof error->code, "%s", error_code_name(code));
    error->path[0] = '\0';
    va_list arguments;
    va_start(arguments, format);
    text_format(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

void failure_prefix(struct simd_error *error, const char *format, ...) {
    if (!error)
        return;
    char prefix[sizeof error->message / 2];
    va_list arguments;
    va_start(arguments, format);
    text_format(prefix, sizeof prefix, format, arguments);
    va_end(arguments);
    struct simd_error joined;
    failure_set(&joined, ERROR_INVALID, "%s%s", prefix, error->message);
    memcpy(error->message, joined.message, sizeof error->message);
}

void failure_append(struct simd_error *error, const char *format, ...) {
    if (!error)
        return;
    char suffix[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    text_format(suffix, sizeof suffix, format, arguments);
    va_end(arguments);
    struct simd_error joined;
    failure_set(&joined, ERROR_INVALID, "%s%s", error->message, suffix);
    memcpy(error->message, joined.message, sizeof error->message);
}
