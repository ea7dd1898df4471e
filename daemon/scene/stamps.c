#include "daemon/scene/stamps.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

#define LONGEST_INTERVAL 0.25 // s; after a longer gap, a track starts again
#define MOST_SLACK 0.05       // s of delay that late arrivals may build up
#define CATCH_UP 0.002        // the share by which poses are played faster, to shed that delay again

enum { MOST_OBJECTS = 8 }; // of one patch: they all have the same times, so a few stand for the rest

// Hashes paths such as colliders.handle, or gravity.
static uint32_t list_objects(const struct value *patch, uint64_t objects[MOST_OBJECTS]) {
    uint32_t count = 0;
    for (uint32_t k = 0; k < patch->count && count < MOST_OBJECTS; k++) {
        const struct member *group = &patch->members[k];
        const uint64_t seed = XXH3_64bits(group->name, strlen(group->name));
        if (group->value->kind != VALUE_MAP)
            objects[count++] = seed;
        for (uint32_t j = 0;
             group->value->kind == VALUE_MAP && j < group->value->count && count < MOST_OBJECTS; j++) {
            const char *name = group->value->members[j].name;
            objects[count++] = XXH3_64bits_withSeed(name, strlen(name), seed);
        }
    }
    return count;
}

// The object's track, or else the one that has been idle longest.
static uint32_t find_track(const struct stamps *stamps, uint64_t object) {
    uint32_t oldest = 0;
    for (uint32_t k = 0; k < STAMP_TRACKS; k++) {
        if (stamps->tracks[k].object == object)
            return k;
        if (stamps->tracks[k].until < stamps->tracks[oldest].until)
            oldest = k;
    }
    return oldest;
}

double stamps_arrival(const struct stamps *stamps, const struct value *patch, double stamp,
                      struct stamp_clock clock) {
    uint64_t objects[MOST_OBJECTS];
    const uint32_t count = list_objects(patch, objects);
    const double speed = isfinite(clock.speed) ? clock.speed : 1;
    const struct stamp_track *latest = NULL;
    for (uint32_t k = 0; k < count; k++) {
        const struct stamp_track *track = &stamps->tracks[find_track(stamps, objects[k])];
        if (track->object == objects[k] && track->stamp <= stamp && (!latest || track->stamp > latest->stamp))
            latest = track;
    }
    if (!latest || stamp - latest->stamp > LONGEST_INTERVAL)
        return clock.now + clock.step_seconds;
    // If the last pose has been passed, this one came late, and all that follow are delayed by as much.
    const double interval = (stamp - latest->stamp) * speed;
    return interval + fmin(fmax(latest->until - CATCH_UP * interval, clock.now),
                           clock.now + 2 * clock.step_seconds + MOST_SLACK * speed);
}

void stamps_note(struct stamps *stamps, const struct value *patch, double stamp, double until) {
    uint64_t objects[MOST_OBJECTS];
    const uint32_t count = list_objects(patch, objects);
    for (uint32_t k = 0; k < count; k++)
        stamps->tracks[find_track(stamps, objects[k])] = (struct stamp_track){objects[k], stamp, until};
}
