#include "daemon/cloth/xpbd/mover.h"

#include "daemon/cloth/saving.h"
#include "kernels/list.h"

bool mover_create(struct mover *mover, const struct cloth *cloth, bool is_square) {
    size_t bytes = cloth->padded_count * sizeof(struct quad);
    if (is_square && strips_suit(&cloth->sheet)) {
        if (!strips_create(&mover->strips, cloth))
            return false;
        bytes = strips_rank_count(&mover->strips) * sizeof(struct rank_vectors);
    }
    return (mover->steady[FROM_ROUNDS] = device_allocate(cloth->device, bytes)) &&
           (mover->steady[FROM_SHEAR] = device_allocate(cloth->device, bytes));
}

void mover_release(struct mover *mover, struct device *device) {
    strips_release(&mover->strips, device);
    device_release(device, mover->steady[FROM_ROUNDS]);
    device_release(device, mover->steady[FROM_SHEAR]);
}

struct sweep mover_predict(struct mover *mover, struct cloth *cloth, point gravity, bool with_shear,
                           float seconds) {
    struct strips *strips = &mover->strips;
    const void *rounds = mover->steady[FROM_ROUNDS], *shear = with_shear ? mover->steady[FROM_SHEAR] : NULL;
    if (strips->width) {
        strips_lift(strips, cloth);
        DEVICE_RUN_TILES(cloth->device, predict_ranks, strips_tiles(strips), 0.7f, strips->ranks,
                         {rounds, shear}, {gravity[0], gravity[1], gravity[2]}, cloth->unabsorbed, seconds);
    } else {
        DEVICE_RUN_TILES(cloth->device, predict_nodes, cloth_tiles(cloth), 0.7f, cloth->nodes,
                         {rounds, shear}, {gravity[0], gravity[1], gravity[2]}, cloth->unabsorbed, seconds);
    }
    cloth->unabsorbed = 1 / seconds;
    return (struct sweep){cloth->nodes.moved, cloth->nodes.reaction, 1 / seconds, strips->ranks};
}

struct sweep mover_look_ahead(struct mover *mover, struct cloth *cloth, float seconds) {
    struct strips *strips = &mover->strips;
    if (strips->width) {
        strips_lift(strips, cloth);
        DEVICE_RUN_TILES(cloth->device, send_ranks_ahead, strips_tiles(strips), 0.7f, strips->ranks,
                         cloth->unabsorbed, seconds);
        cloth->unabsorbed = 0;
    } else {
        cloth_absorb(cloth);
        DEVICE_RUN_TILES(cloth->device, look_ahead, cloth_tiles(cloth), 0.4f, cloth->nodes, seconds);
    }
    return (struct sweep){cloth->nodes.scratch, cloth->nodes.reaction, 1 / seconds, strips->ranks};
}

void mover_steer(const struct mover *mover, const struct cloth *cloth, enum steady kind, float seconds) {
    const struct strips *strips = &mover->strips;
    if (strips->width)
        DEVICE_RUN_TILES(cloth->device, steer_ranks, strips_tiles(strips), 0.5f, strips->ranks,
                         mover->steady[kind], seconds);
    else
        DEVICE_RUN_TILES(cloth->device, steer_nodes, cloth_tiles(cloth), 0.5f, cloth->nodes,
                         mover->steady[kind], seconds);
}

// Those in strips go by way of `scratch`.
static bool archive_steady(const struct mover *mover, const struct cloth *cloth, enum steady kind,
                           const char *name, struct archive *archive, struct error *error) {
    const struct strips *strips = &mover->strips;
    if (!strips->width)
        return cloth_archive_quads(cloth, mover->steady[kind], name, 3, archive, error);
    DEVICE_RUN_TILES(cloth->device, exchange_vectors, strips_tiles(strips), 1, strips->ranks,
                     mover->steady[kind], cloth->nodes.scratch, .lifts = false);
    if (!cloth_archive_quads(cloth, cloth->nodes.scratch, name, 3, archive, error))
        return false;
    DEVICE_RUN_TILES(cloth->device, exchange_vectors, strips_tiles(strips), 1, strips->ranks,
                     mover->steady[kind], cloth->nodes.scratch, .lifts = true);
    return true;
}

bool mover_archive(const struct mover *mover, const struct cloth *cloth, struct archive *archive,
                   struct error *error) {
    return archive_steady(mover, cloth, FROM_ROUNDS, "steady_bending", archive, error) &&
           archive_steady(mover, cloth, FROM_SHEAR, "steady_shear", archive, error);
}
