// A list of cords or struts while it is made.
#pragma once

#include "daemon/cloth/xpbd/elements.h"

struct thread_size {
    float length, geometry;
};

// Zero to begin with.
struct thread_draft {
    struct element_draft draft;
    LIST(struct thread_size) sizes;
};

// A link as a strip of the fabric that has its nodes' area.
struct thread_size link_size(const struct sheet *sheet, const uint32_t nodes[2]);

// Both are false when memory runs out. The second uploads the draft if it was `listed`, and releases it.
bool thread_draft_add(struct thread_draft *threads, struct element element, struct thread_size size);
bool thread_draft_finish(struct elements *elements, struct thread_draft *threads, bool listed,
                         const struct cloth *cloth, const struct strips *strips);
