#include "daemon/geometry/order.h"

#include "daemon/list.h"

#include <string.h>

uint32_t *order_create(uint32_t count) {
    uint32_t *order;
    if (NEW(order, count))
        for (uint32_t k = 0; k < count; k++)
            order[k] = k;
    return order;
}

bool order_by_key(uint32_t *order, uint32_t count, const uint32_t *keys, uint32_t stride,
                  uint32_t key_limit) {
    uint32_t *next = NULL, *sorted = NULL;
    const bool have_memory = NEW(next, key_limit + 1) && NEW(sorted, count);
    if (have_memory) {
        for (uint32_t k = 0; k < count; k++)
            next[keys[(size_t)order[k] * stride] + 1]++;
        for (uint32_t key = 0; key < key_limit; key++)
            next[key + 1] += next[key];
        for (uint32_t k = 0; k < count; k++)
            sorted[next[keys[(size_t)order[k] * stride]]++] = order[k];
        memcpy(order, sorted, count * sizeof *order);
    }
    free(next);
    free(sorted);
    return have_memory;
}

uint32_t set_of(uint32_t *sets, uint32_t member) {
    while (sets[member] != member)
        member = sets[member] = sets[sets[member]];
    return member;
}

void set_join(uint32_t *sets, uint32_t a, uint32_t b) {
    a = set_of(sets, a);
    b = set_of(sets, b);
    sets[a > b ? a : b] = a > b ? b : a;
}
