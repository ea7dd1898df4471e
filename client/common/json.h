// Values as JSON. Bulk arrays are written out as lists, so a printed scene loads again.
#pragma once

#include "client/lib/client.h"

#include <stdio.h>

enum json_layout { JSON_ONE_LINE, JSON_INDENTED };

// Writes a value and a newline to standard output. A number that is not finite becomes null.
void json_print(const struct simd_value *value, enum json_layout layout);

// Writes {"error": {code, message, path}} and a newline to standard error.
void json_print_error(const struct simd_error *error);

void json_put_text(const char *text, FILE *stream);

// In the fewest digits that give the same number back.
void json_put_real(double real, FILE *stream);

// A field's numbers as one flat list.
void json_put_vector(const struct simd_field *field, FILE *stream);

// A value on one line of standard output, with no newline.
void json_put(const struct simd_value *value);
