// Text that a user wrote: whether it is clean, how to show it safely, and what it may have meant.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Whether it is UTF-8 with no control character.
bool spelling_is_clean(const char *text, size_t length);

// Copies it with every byte that is not clean as \xNN, cut to fit. Returns `buffer`.
const char *spelling_escape(char *buffer, size_t size, const char *text, size_t length);

// Finds the nearest of the words that are offered to it. Set `text` and zero the rest.
struct suggestion {
    const char *text;
    const char *nearest; // NULL until a word is offered
    size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *word);

// Whether the text could be a slip for the nearest word: about one letter in three may differ.
bool suggestion_is_near(const struct suggestion *suggestion);
