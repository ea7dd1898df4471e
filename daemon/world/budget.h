// The memory that all worlds together may hold.
#pragma once

#include "proto/error.h"

#include <stdatomic.h>
#include <stddef.h>

struct budget {
    size_t limit;
    _Atomic size_t used;
};

// How much more could be held at this moment.
size_t budget_room(const struct budget *budget);

// Changes a share from `*held` bytes to `wanted`, from any thread. Only growing can fail.
bool budget_resize(struct budget *budget, size_t *held, size_t wanted, struct error *error);
