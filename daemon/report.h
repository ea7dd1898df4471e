// Where a solver says how it is doing, for world.info. The caller supplies the two functions.
#pragma once

struct report {
    void (*warning)(struct report *report, const char *text);
    // Appears in world.info as SECTION.OWNER.NAME, or as SECTION.NAME if `owner` is NULL.
    void (*figure)(struct report *report, const char *section, const char *owner, const char *name,
                   double value);
};

__attribute__((format(printf, 2, 3))) void report_warning(struct report *report, const char *format, ...);
