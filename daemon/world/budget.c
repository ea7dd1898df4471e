#include "daemon/world/budget.h"

size_t budget_room(const struct budget *budget) {
    return budget->limit - budget->used;
}

bool budget_resize(struct budget *budget, size_t *held, size_t wanted, struct error *error) {
    size_t used = atomic_load(&budget->used);
    do {
        const size_t room = budget->limit - (used - *held);
        if (wanted > room)
            return FAIL(
                error, ERROR_LIMIT,
                "the world needs at least %zu bytes, and %zu are left for it under the memory limit of %zu",
                wanted, room, budget->limit);
    } while (!atomic_compare_exchange_weak(&budget->used, &used, used - *held + wanted));
    *held = wanted;
    return true;
}
