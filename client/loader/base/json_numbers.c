#include "client/loader/base/json_numbers.h"

bool json_numbers(const json_t *list, double *numbers, size_t count) {
    bool ok = json_array_size(list) == count;
    for (size_t k = 0; ok && k < count; k++) {
        ok = json_is_number(json_array_get(list, k));
        numbers[k] = json_number_value(json_array_get(list, k));
    }
    return ok;
}
