#include "client/simctl/show.h"

#include "client/common/json.h"
#include "client/common/terminal.h"

#include <inttypes.h>
#include <string.h>

void show_warnings(const struct simd_value *info, const char *failure) {
    const struct simd_value *warnings = simd_get(info, "warnings");
    for (size_t i = 0; i < simd_count(warnings); i++) {
        const char *warning = simd_text(simd_item(warnings, i));
        if (!strstr(failure, warning))
            terminal_complain("warning: %s", warning);
    }
}

void show_created(const struct simd_value *info) {
    show_warnings(info, "");
    terminal_put(simd_text(simd_get(info, "name")), stdout);
    putchar('\n');
}

void show_padded(const char *text, int columns) {
    terminal_put(text, stdout);
    printf("%*s", columns > terminal_width(text) ? columns - terminal_width(text) : 0, "");
}

int show_name_columns(const struct simd_value *list) {
    int name_columns = terminal_width("NAME");
    for (size_t i = 0; i < simd_count(list); i++) {
        const int columns = terminal_width(simd_text(simd_get(simd_item(list, i), "name")));
        name_columns = columns > name_columns ? columns : name_columns;
    }
    return name_columns;
}

void show_worlds(const struct simd_value *list) {
    const int name_columns = show_name_columns(list);
    printf("%-*s  STATE    BACKEND  %10s  %10s  WARNINGS\n", name_columns, "NAME", "STEP", "TIME");
    for (size_t i = 0; i < simd_count(list); i++) {
        const struct simd_value *info = simd_item(list, i);
        show_padded(simd_text(simd_get(info, "name")), name_columns + 2);
        show_padded(simd_text(simd_get(info, "state")), terminal_width("STATE    "));
        show_padded(simd_text(simd_get(info, "backend")), terminal_width("BACKEND  "));
        printf("%10" PRId64 "  %10.3f  %8zu\n", simd_integer(simd_get(info, "step")),
               simd_number(simd_get(info, "time")), simd_count(simd_get(info, "warnings")));
    }
}

// Follows a key or a dash: on the same line, or indented below it.
static void put_outline(const struct simd_value *value, int indent) {
    const enum simd_type type = simd_type_of(value);
    const bool is_prose = type == SIMD_LIST && simd_type_of(simd_item(value, 0)) == SIMD_TEXT;
    if ((type == SIMD_MAP && simd_count(value) > 0) || is_prose) {
        if (indent > 0)
            putchar('\n');
        for (size_t i = 0; i < simd_count(value); i++) {
            printf("%*s", indent, "");
            terminal_put(is_prose ? "-" : simd_key(value, i), stdout);
            fputs(is_prose ? "" : ":", stdout);
            put_outline(simd_item(value, i), indent + 2);
        }
    } else if (type == SIMD_TEXT) {
        putchar(' ');
        terminal_put(simd_text(value), stdout);
        putchar('\n');
    } else if (type == SIMD_REAL) {
        printf(" %g\n", simd_number(value));
    } else {
        putchar(' ');
        json_print(value, JSON_ONE_LINE);
    }
}

void show_outline(const struct simd_value *map) {
    put_outline(map, 0);
}

void show_json(const struct simd_value *value) {
    json_print(value, JSON_INDENTED);
}
