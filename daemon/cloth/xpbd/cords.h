// Cords span several threads in a row, and go slack when the cloth bends or gathers. A sweep carries
// tension only from one node to the next, so with too few substeps it cannot make threads stiff; along
// a cord it goes as many times as far. Cords take only what the threads fall short of, and so never
// make a fabric stiffer than it is.
#pragma once

#include "daemon/cloth/xpbd/elements.h"

// From the filled draft of one direction's threads. False when memory runs out; release them either way.
bool cords_create(struct elements *cords, const struct element_draft *threads, const struct cloth *cloth);
