#include "proto/error.h"

#include "proto/text.h"

const char *error_code_name(enum error_code code) {
    static const char *const names[ERROR_CODE_COUNT] = {
        [ERROR_INVALID] = "invalid",   [ERROR_NOT_FOUND] = "not_found",     [ERROR_EXISTS] = "exists",
        [ERROR_LIMIT] = "limit",       [ERROR_UNAVAILABLE] = "unavailable", [ERROR_FAULTED] = "faulted",
        [ERROR_INTERNAL] = "internal",
    };
    return names[code];
}

void error_set(struct error *error, enum error_code code, const char *format, ...) {
    error->code = code;
    error->path[0] = '\0';
    va_list arguments;
    va_start(arguments, format);
    text_format(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

void error_set_path(struct error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_format(error->path, sizeof error->path, format, arguments);
    va_end(arguments);
}
