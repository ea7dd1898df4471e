#include "daemon/cloth/collision/ballast.h"

#include "kernels/list.h"

#define MOST_PLAIN_BALLAST 200.0f // typical nodes' masses, where no body weighs more
#define CREEP_SHARE 0.1f // of the thickness: a node that moves further over a body in an interval is sliding

void ballast_weigh(const struct collidables *collidables, bool with_ballast) {
    for (uint32_t k = 0; collidables->is_ballasted && k < collidables->island->cloth_count; k++) {
        struct cloth *cloth = collidables->island->cloths[k];
        DEVICE_RUN_TILES(cloth->device, ballast_nodes, cloth_tiles(cloth), 1, cloth->nodes,
                         with_ballast ? collidables->workspace->history.ballast + cloth->first : NULL,
                         (float)cloth->fabric.density);
        cloth->mass_changes++;
    }
}

void ballast_renew(const struct response *response, uint32_t interval, float past_seconds) {
    const struct collidables *collidables = response->collidables;
    const struct collision_workspace *workspace = collidables->workspace;
    const struct dynamics *dynamics = collidables->island->dynamics;
    const float most_ballast =
        greater(dynamics ? dynamics->heaviest : 0, MOST_PLAIN_BALLAST / response->typical_inverse_mass);
    for (uint32_t k = 0; collidables->is_ballasted && k < collidables->island->cloth_count; k++) {
        const struct cloth *cloth = collidables->island->cloths[k];
        const struct contact_history history = {.last = workspace->history.last + cloth->first,
                                                .hold = workspace->history.hold + cloth->first,
                                                .ballast = workspace->history.ballast + cloth->first,
                                                .wanted_ballast =
                                                    workspace->history.wanted_ballast + cloth->first,
                                                .touched = workspace->history.touched + cloth->first};
        DEVICE_RUN_TILES(cloth->device, follow_bodies, cloth_tiles(cloth), 2, collidables->on_device,
                         interval, past_seconds > 0 ? 1 / past_seconds : 0,
                         paths_from(workspace->paths, cloth->first), history, cloth->nodes,
                         (float)cloth->fabric.density, 1 / (BALLAST_UNITS * response->typical_inverse_mass),
                         most_ballast, CREEP_SHARE * (float)cloth->fabric.thickness);
    }
    if (interval > 0)
        ballast_weigh(collidables, true);
}
