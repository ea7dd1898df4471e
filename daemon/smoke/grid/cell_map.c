#include "daemon/smoke/grid/cell_map.h"

#include <string.h>

bool cell_map_clear(struct cell_map *map, uint32_t keys) {
    map->slots.count = 2 * keys + 1;
    if (!device_list_reserve(&map->slots.list, map->slots.count, sizeof *map->slots.items))
        return false;
    memset(map->slots.items, -1, map->slots.count * sizeof *map->slots.items);
    return true;
}
