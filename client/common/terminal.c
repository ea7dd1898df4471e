#include "client/common/terminal.h"

#include "proto/text.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

size_t terminal_decode(const char *text, unsigned *code) {
    static bool is_set;
    if (!is_set) // simd's text is UTF-8 whatever the user's locale
        is_set = setlocale(LC_CTYPE, "C.UTF-8");
    wchar_t character = 0;
    const size_t bytes = mbrtowc(&character, text, strnlen(text, 4), &(mbstate_t){0});
    *code = (unsigned)character;
    return bytes <= 4 ? bytes : 0;
}

bool terminal_is_control(unsigned code) {
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

// Only measures if `stream` is NULL.
static int put(const char *text, FILE *stream) {
    int columns = 0;
    while (*text) {
        unsigned code;
        size_t bytes = terminal_decode(text, &code);
        char escape[8] = "";
        if (bytes == 0 || (bytes == 1 && terminal_is_control(code)))
            snprintf(escape, sizeof escape, "\\x%02x", (unsigned char)*text);
        else if (terminal_is_control(code))
            snprintf(escape, sizeof escape, "\\u%04x", code & 0xffff);
        bytes += bytes == 0;
        columns += *escape ? (int)strlen(escape) : abs(wcwidth((wchar_t)code));
        if (stream)
            fwrite(*escape ? escape : text, 1, *escape ? strlen(escape) : bytes, stream);
        text += bytes;
    }
    return columns;
}

void terminal_put(const char *text, FILE *stream) {
    put(text, stream);
}

int terminal_width(const char *text) {
    return put(text, NULL);
}

void terminal_complain(const char *format, ...) {
    char line[2048];
    va_list arguments;
    va_start(arguments, format);
    text_format(line, sizeof line, format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s: ", program_invocation_short_name);
    terminal_put(line, stderr);
    fputc('\n', stderr);
}
