// The nodes of all of a world's cloths, in common arrays so that a contact can name those of any two.
#pragma once

#include "daemon/cloth/particles/cloth.h"

struct node_store {
    uint32_t users; // particle systems that hold it
    uint32_t count;
    struct nodes nodes, host; // `host` is `nodes` itself on the CPU
};

// Room for the cloths, one after another. Those that have nodes elsewhere bring their state along,
// and the others start as `defs` say. They are not changed. NULL on failure.
struct node_store *node_store_create(struct device *device, struct cloth *const *cloths,
                                     const struct cloth_def *defs, uint32_t cloth_count, struct error *error);

// Accepts NULL.
void node_store_destroy(struct node_store *store, struct device *device);

// Makes the cloths that the store was created for use it.
void node_store_assign(const struct node_store *store, struct cloth *const *cloths, uint32_t cloth_count);
