// Contacts: the candidates that the narrow phase has picked, as the solver keeps them through one interval.
// This file has their layout and fills the two lists with tags; contact_planes.h then builds each contact.
#pragma once

#include "kernels/cloth/collision/bodies.h"
#include "kernels/cloth/collision/narrow.h"

struct contact_block {
    float_row normal[3];
    // The gap is offset + normal · (the weighted sum of `displacement`, less the travel so far).
    float_row offset;
    float_row travel[3]; // of a collider's surface through the interval
    float_row lag[3];    // times p·(1 − p), how far that surface is behind an even motion at progress p
    float_row friction;
    float_row distance;             // that the pair must keep
    float_row most_depth;           // the most overlap that one sweep corrects, which limits its force
    float_row depth, correction[3]; // in the present sweep
    float_row depth_sum;            // over the substeps so far
    float_row preload; // for trapped cloth: the depth that counts for friction and force, but moves nothing
    float_row per_closing; // 1 / the most by which its gap can close in the interval
    float_row due;         // how far through the interval it can first touch
    union {
        float_row anchor[3]; // where static friction holds the weighted sum of displacements
        struct {             // set by limit_contacts, and used only until the substeps begin
            float_row tolerated_depth, elastic_depth, recovery;
        };
    };
    union {
        float_row pushed[3]; // by all sweeps so far, in kg·m
        float_row first_gap; // until the first sweep
    };
    index_row tags; // as a candidate's; before it is built, its candidate's place in the pool
    index_row nodes[4];
    float_row weights[4], inverse_masses[4]; // 0 where a collider has the corner
};

enum { MAX_SWEEPS = 8 };

// How many items the passes of one sweep over one list have. They are zero until the sweep is asked for.
struct sweep_size {
    uint32_t contacts;
    // For push_contacts and apply_corrections: `contacts` and EVERY_NODE, or 0 if all contacts are sole.
    uint32_t pushes, nodes;
};

#define EVERY_NODE (1u << 30)

// The host queues every sweep, but one runs only if the sweep before it has found a deep contact.
struct contact_ledger {
    struct sweep_size sweeps[MAX_SWEEPS + 1][CONTACT_LISTS];         // of a substep; the first has them all
    struct sweep_size overlap_sweeps[MAX_SWEEPS + 1][CONTACT_LISTS]; // that remove overlap
    uint32_t likely[CONTACT_LISTS]; // how many are expected to touch; they come first in the list
    uint32_t most_sweeps;           // that the budget allows for so many contacts
    uint32_t total;
};

INLINE void ask_for_sweep(struct sweep_size sweeps[][CONTACT_LISTS], const struct contact_ledger *ledger,
                          uint32_t turn) {
    for (int list = 0; list < CONTACT_LISTS && turn < ledger->most_sweeps; list++) {
        atomic_max(&sweeps[turn][list].contacts, ledger->sweeps[0][list].contacts);
        atomic_max(&sweeps[turn][list].pushes, ledger->sweeps[0][list].pushes);
        atomic_max(&sweeps[turn][list].nodes, ledger->sweeps[0][list].nodes);
    }
}

// The two lists share one buffer, which they fill from opposite ends.
struct contact_lists {
    struct contact_block *blocks;
    uint32_t capacity; // in contacts
    struct contact_ledger *ledger;
    struct body_contact_block *body_blocks; // beside those; NULL unless the island has bodies
};

struct contact_run {
    struct contact_block *first;
    int32_t step; // to the next block: 1 or -1
    int32_t corners;
    struct body_contact_block *first_body_block;
};

INLINE struct contact_run contact_run_of(const struct contact_lists *lists, uint32_t list) {
    const uint32_t first = list == PAIR_CONTACTS ? 0 : lists->capacity / MAX_LANES - 1;
    const struct contact_run run = {lists->blocks + first, list == PAIR_CONTACTS ? 1 : -1,
                                    list == PAIR_CONTACTS ? 4 : 1,
                                    lists->body_blocks ? lists->body_blocks + first : NULL};
    return run;
}

INLINE struct body_contact_block *body_block_at(struct contact_run run, uint32_t contact) {
    return run.first_body_block + run.step * (int32_t)(contact / MAX_LANES);
}

INLINE struct contact_block *contact_block_at(struct contact_run run, uint32_t contact) {
    return run.first + run.step * (int32_t)(contact / MAX_LANES);
}

// Where a contact with a collider is, on its cloth; and the sum of that side's weights.
INLINE lanes4 cloth_side_of(const struct contact_block *block, const struct quad *positions, int32_t corners,
                            int32_t lane) {
    lanes3 place = zero3();
    lanes side = splat(0);
    for (int32_t k = 0; k < corners; k++) {
        place = add_scaled(place, xyz(gather_quads(positions, block->nodes[k] + lane)),
                           load(block->weights[k] + lane));
        side += load(block->weights[k] + lane);
    }
    return with_w(scale(place, 1.0f / choose(side != 0.0f, side, splat(1))), side);
}

// One item. It follows a prefix sum of the picked counts.
struct allot_contacts_args {
    struct contact_lists lists;
    const struct candidate_ledger *candidates;
    const struct scan_item *counts;
    struct collision_tally *tally;
};

// Takes room for as many as are wanted, or as there is.
INLINE uint32_t take_room(uint32_t *room, uint32_t wanted) {
    const uint32_t taken = wanted < *room ? wanted : *room;
    *room -= taken;
    return taken;
}

// Where there is too little room, the unlikely contacts are thinned first, and pairs before nodes.
KERNEL(allot_contacts) {
    (void)item;
    struct contact_ledger *ledger = args->lists.ledger;
    const uint32_t *wanted = args->counts[args->candidates->block_count].counts;
    uint32_t room = args->lists.capacity - MAX_LANES, likely = 1, total = 0; // the lists share no block
    for (int list = CONTACT_LISTS - 1; list >= 0; list--) {
        likely += ledger->likely[list] = take_room(&room, wanted[list_part(list, true)]);
        args->tally->overflowed |= ledger->likely[list] < wanted[list_part(list, true)];
    }
    for (int list = CONTACT_LISTS - 1; list >= 0; list--) {
        const uint32_t count = ledger->likely[list] + take_room(&room, wanted[list_part(list, false)]);
        const uint32_t pushes = list == PAIR_CONTACTS ? count : 0;
        const struct sweep_size none = {0, 0, 0}, all = {count, pushes, pushes ? EVERY_NODE : 0};
        for (int turn = 0; turn <= MAX_SWEEPS; turn++)
            ledger->sweeps[turn][list] = ledger->overlap_sweeps[turn][list] = none;
        ledger->sweeps[0][list] = all;
        total += count;
    }
    ledger->most_sweeps = 1 + 2 * args->lists.capacity / likely;
    ledger->total = total;
    if (total > args->tally->most_contacts)
        args->tally->most_contacts = total;
}

// Over the pool's blocks.
struct list_contacts_args {
    struct contact_lists lists;
    struct candidate_pool pool;
    const struct scan_item *counts;
};

KERNEL(list_contacts) {
    const struct contact_ledger *ledger = args->lists.ledger;
    const uint32_t block_count = args->pool.ledger->block_count;
    for (int part = 0; part < 2 * CONTACT_LISTS && (uint32_t)item.x < block_count; part++) {
        const int list = part / 2;
        const bool is_likely = part == list_part(list, true);
        const uint32_t first = is_likely ? 0 : ledger->likely[list],
                       room = (is_likely ? ledger->likely[list] : ledger->sweeps[0][list].contacts) - first;
        const uint32_t wanted = args->counts[block_count].counts[part];
        uint32_t next = args->counts[item.x].counts[part];
        EACH_BIT (lane, args->pool.blocks[item.x].picked[part]) {
            const uint32_t place = first + thinned_place(next++, wanted, room);
            if (first + thinned_place(next, wanted, room) > place)
                contact_block_at(contact_run_of(&args->lists, list), place)->tags[place % MAX_LANES] =
                    item.x * MAX_LANES + lane;
        }
    }
}
