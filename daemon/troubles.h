// Warnings that stay: what went wrong in a world's steps, in how many, and when last. A reset empties it.
#pragma once

#include "daemon/archive.h"
#include "daemon/report.h"

#include <stdint.h>

// The text leaves room in a warning for the count and the step. Longer keys and texts are cut.
enum { MAX_TROUBLES = 16, TROUBLE_KEY_SIZE = 128, TROUBLE_TEXT_SIZE = 400 };

#define UNKNOWN_STEP UINT64_MAX // a `last_step` that was not stored

struct trouble {
    char key[TROUBLE_KEY_SIZE];
    char text[TROUBLE_TEXT_SIZE]; // the latest
    uint64_t step_count, last_step;
};

// Starts zeroed.
struct troubles {
    uint64_t step; // that notes belong to; the world sets it
    uint32_t count;
    struct trouble items[MAX_TROUBLES + 1]; // by first occurrence; the last is for all that found no room
};

// Notes trouble in the present step. Notes with the same key are one warning, which keeps the latest text
// and counts each step once. The key is never shown: "contact.crossings" or "cloths.flag.strain" will do.
__attribute__((format(printf, 3, 4))) void troubles_note(struct troubles *troubles, const char *key,
                                                         const char *format, ...);

// Takes over a trouble of which only the number of steps is known. It does nothing if that is 0.
void troubles_adopt(struct troubles *troubles, const char *key, const char *text, uint64_t step_count);

// Adds a warning for each, as in "TEXT (in 14 steps, last at step 230)".
void troubles_report(const struct troubles *troubles, struct report *report);

// These use the archive's present section. An archive with no such arrays has no troubles.
bool troubles_save(const struct troubles *troubles, struct archive *archive);
bool troubles_load(struct troubles *troubles, struct archive *archive);
