#include "daemon/smoke/cell_map.h"

#include <string.h>

bool cell_map_clear(struct cell_map *map, uint32_t keys) {
    map->slots.count = 2 * keys + 1;
    if (!batch_reserve(&map->slots.batch, map->slots.count, sizeof *map->slots.items))
        return false;
    memset(map->slots.items, -1, map->slots.count * sizeof *map->slots.items);
    return true;
}
