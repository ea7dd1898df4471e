#include "daemon/smoke/solve/fire.h"

#include "kernels/list.h"

#include <math.h>

#define HEAT_CAPACITY 1206.0 // J/m³ for each K, of air at 20 °C
#define AMBIENT_KELVIN 293.0

bool fire_plan(struct fire *fire, struct components *components, const struct air *air,
               const int32_t *flags) {
    fire->open_air.count = 0;
    if (!air->def.has_fire || air->def.fire.expansion == 0 || !air_has_face(air, BOUNDARY_OUTFLOW))
        return true;
    if (!components_find(components, &air->grid, flags))
        return false;
    for (const struct component_run *run = components->runs.items;
         run < components->runs.items + components->runs.count; run++)
        if (components->runs.items[run->root].is_open)
            DEVICE_LIST_ADD(&fire->open_air, (struct cell_run){.first = run->first, .count = run->count});
    return DEVICE_LIST_UPLOAD(&fire->open_air, air->device);
}

void fire_expand(const struct fire *fire, const struct air *air, float *b) {
    DEVICE_RUN(air->device, smoke_expand, device_list_range(fire->open_air.count, 20),
               fire->open_air.list.on_device, air->flame, b,
               (float)(air->def.fire.expansion * air->def.cell_size / (HEAT_CAPACITY * AMBIENT_KELVIN)));
}

void fire_burn(const struct air *air) {
    if (!air->channels.of[CHANNEL_FUEL])
        return;
    const struct fire_def def = air->def.has_fire ? air->def.fire : (struct fire_def){.heat = 1};
    const double seconds = air_substep_seconds(air);
    const float kelvin = (float)(def.heat / HEAT_CAPACITY);
    grid_wrap(&air->grid, air->device, air->channels.of[CHANNEL_HEAT]);
    DEVICE_RUN(air->device, smoke_ignite, grid_cells(&air->grid, 0.4f), air->grid, air->flags, air->channels,
               air->flame, (float)def.ignition, (float)def.temperature, (float)(1 - exp(-def.rate * seconds)),
               kelvin, (float)(def.heat / seconds));
    DEVICE_RUN(air->device, smoke_burn, sums_range(&air->sums, 0.4f), air->grid, air->channels, air->flame,
               (float)(seconds / def.heat), kelvin, (float)def.soot,
               {(float)def.color[0], (float)def.color[1], (float)def.color[2]}, air->sums.partial);
    sums_add_up(&air->sums, FIRE_TOTALS, air->record->fire);
}

void fire_account(struct air *air, const float totals[FIRE_TOTALS]) {
    if (!air->channels.of[CHANNEL_FUEL])
        return;
    const double burned = totals[FUEL_BURNED] * air_cell_volume(air);
    air->ledger.fuel.burned += burned;
    air->ledger.fuel.present = totals[FUEL_LEFT] * air_cell_volume(air);
    air->ledger.emitted += air->def.has_fire ? burned * air->def.fire.soot : 0;
}

void fire_free(struct fire *fire, struct device *device) {
    device_list_free(&fire->open_air.list, device);
}
