#include "proto/methods.h"

#include "proto/schema.h"

// clang-format off
#define METHOD(name, text, ...) {name, KEY_MAP, .doc = (text), .members = (const struct key[]){__VA_ARGS__, {0}}}
#define NO_ARGUMENTS {0}
#define WORLD {"world", KEY_NAME, .required = true, .doc = "The world's name."}
#define NEW_WORLD_KEYS                                                         \
    {"owned", KEY_BOOL, .doc = "End the world when this connection ends."},    \
    {"replace", KEY_BOOL, .doc = "Once it is built, end any world of the same name."}
#define STEP_KEYS \
    {"steps", KEY_INTEGER, .max = LATEST, .fallback = {1}, .doc = "How many; with until_rest, the most, or else 30 seconds' worth."}, \
    {"until_rest", KEY_BOOL, .doc = "Stop early once everything rests."}
#define COUNT .max = 0x1p53

const struct key methods[METHOD_COUNT] = {
    [METHOD_SERVER_INFO] = METHOD("server.info", "The version, the limits and the backends.", NO_ARGUMENTS),
    [METHOD_SERVER_SCHEMA] = METHOD("server.schema", "The methods, and the scene as JSON Schema.", NO_ARGUMENTS),
    [METHOD_WORLD_CREATE] = METHOD("world.create", "Makes a world and publishes its step 0.",
        {"scene", KEY_SCENE, .required = true, .doc = "The scene."},
        NEW_WORLD_KEYS),
    [METHOD_WORLD_LIST] = METHOD("world.list", "Every world's info, oldest first.", NO_ARGUMENTS),
    [METHOD_WORLD_INFO] = METHOD("world.info", "How a world is doing.", WORLD),
    [METHOD_WORLD_SCENE] = METHOD("world.scene", "The scene as it stands.", WORLD),
    [METHOD_WORLD_UPDATE] = METHOD("world.update", "Patches the scene, now or later.", WORLD,
        {"patch", KEY_SCENE, .required = true, .doc = "What changes."},
        PATCH_TIME_KEYS,
        {"stamp", KEY_NUMBER, .one_of = true, .max = LATEST,
         .doc = "When its poses were measured, in seconds on any clock. They are then followed evenly."},
        PATCH_MANNER_KEYS),
    [METHOD_WORLD_STEP] = METHOD("world.step", "Pauses a world and advances it.", WORLD,
        STEP_KEYS,
        {"patch", KEY_SCENE, .doc = "What changes before the first of them."},
        PATCH_MANNER_KEYS),
    [METHOD_WORLD_PAUSE] = METHOD("world.pause", "Stops a world's clock.", WORLD),
    [METHOD_WORLD_RESUME] = METHOD("world.resume", "Starts a world's clock.", WORLD),
    [METHOD_WORLD_RESET] = METHOD("world.reset", "Returns to the created scene at step 0.", WORLD),
    [METHOD_WORLD_DESTROY] = METHOD("world.destroy", "Ends a world and removes its segment.", WORLD),
    [METHOD_WORLD_WATCH] = METHOD("world.watch", "Asks for world.changed notifications, or for every frame.", WORLD,
        {"on", KEY_BOOL, .fallback = {1}, .doc = "False stops the notifications."},
        {"lossless", KEY_BOOL, .doc = "Hold the world back until its frames are seen."},
        {"patience", KEY_NUMBER, .min = 0.1, .max = 600, .fallback = {5},
         .doc = "Seconds for which the world waits for a silent recorder."},
        {"seen", KEY_INTEGER, COUNT, .doc = "The last frame that a recorder has read; nothing else changes."}),
    [METHOD_WORLD_SAVE] = METHOD("world.save", "Takes a snapshot, and gives it in parts.", WORLD,
        {"offset", KEY_INTEGER, COUNT, .doc = "Where to read on in the snapshot that was taken."}),
    [METHOD_WORLD_RESTORE] = METHOD("world.restore", "Makes a paused world from a snapshot.",
        {"data", KEY_BYTES, .required = true, .doc = "The snapshot, or a part of it."},
        {"offset", KEY_INTEGER, COUNT, .doc = "How many bytes were sent before this part."},
        {"more", KEY_BOOL, .doc = "Further parts follow."},
        {"name", KEY_NAME, .doc = "In place of the stored name."},
        {"backend", KEY_CHOICE, .choices = backend_names, .doc = "In place of the stored backend and device."},
        NEW_WORLD_KEYS),
    [METHOD_WORLD_JOURNAL] = METHOD("world.journal", "The scene that replays the world.", WORLD),
    [METHOD_WORLD_RAYCAST] = METHOD("world.raycast", "The first point of cloth on a ray, in the newest frame.", WORLD,
        {"origin", KEY_NUMBER, .required = true, .count = 3, .min = -1e12, .max = 1e12, .doc = "Where the ray starts."},
        {"direction", KEY_NUMBER, .required = true, .count = 3, .min = -1e12, .max = 1e12, .doc = "Of any length but 0."}),
    [METHOD_WORLDS_STEP] = METHOD("worlds.step", "Patches many worlds, and advances them side by side.",
        {"patches", KEY_OBJECTS, .required = true, .doc = "Each world's patch by its name; it may be empty.",
         .item = &(const struct key){"patch", .type = KEY_SCENE}},
        STEP_KEYS,
        PATCH_MANNER_KEYS),
};
// clang-format on
