#include "daemon/control/registry.h"

#include "daemon/control/request.h"
#include "daemon/control/server.h"
#include "daemon/control/upkeep.h"
#include "daemon/control/watch.h"
#include "proto/spelling.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

static size_t bucket_of(const char *name) {
    return XXH3_64bits(name, strlen(name)) % MAX_WORLDS;
}

struct entry *registry_find(const struct registry *registry, const char *name, enum entry_state state) {
    struct entry *entry;
    LIST_FOREACH (entry, &registry->buckets[bucket_of(name)], namesakes)
        if (entry->state == state && strcmp(entry->name, name) == 0)
            break;
    return entry;
}

struct entry *registry_require(const struct registry *registry, const char *name, struct error *error) {
    struct entry *entry = registry_find(registry, name, ENTRY_LIVE);
    if (entry)
        return entry;
    struct suggestion suggestion = {.text = name};
    TAILQ_FOREACH (entry, &registry->entries, link)
        if (entry->state == ENTRY_LIVE)
            suggestion_offer(&suggestion, entry->name);
    if (suggestion_is_near(&suggestion))
        error_set(error, ERROR_NOT_FOUND, "there is no world \"%s\"; did you mean \"%s\"?", name,
                  suggestion.nearest);
    else
        error_set(error, ERROR_NOT_FOUND, "there is no world \"%s\"", name);
    error_set_path(error, "world");
    return NULL;
}

static bool is_taken(const struct registry *registry, const char *name) {
    return registry_find(registry, name, ENTRY_BUILDING) || registry_find(registry, name, ENTRY_RECOVERING) ||
           registry_find(registry, name, ENTRY_LIVE);
}

bool registry_refuse_name(const char *name, struct error *error) {
    return FAIL(error, ERROR_EXISTS, "there is already a world \"%s\"", name) || AT_KEY(error, "name");
}

static bool check_room(const struct registry *registry, const char *name, bool replaces,
                       struct error *error) {
    if (!replaces && is_taken(registry, name))
        return registry_refuse_name(name, error);
    uint32_t others = registry->count;
    const struct entry *entry;
    LIST_FOREACH (entry, &registry->buckets[bucket_of(name)], namesakes)
        others -= entry->state != ENTRY_ENDING && name[0] && strcmp(entry->name, name) == 0;
    return others < MAX_WORLDS ||
           FAIL(error, ERROR_LIMIT, "the daemon already has its limit of %d worlds", MAX_WORLDS);
}

static void on_ended(struct job *job) {
    struct entry *entry = OWNER_OF(job, struct entry, end);
    struct request *waiter = entry->waiter;
    TAILQ_REMOVE(&entry->server->registry.entries, entry, link);
    LIST_REMOVE(entry, namesakes);
    runner_destroy(entry->runner);
    free(entry);
    if (waiter)
        request_finish(waiter, waiter->succeeded);
}

struct entry *registry_add(struct server *server, const char *name, bool replaces, struct error *error) {
    struct registry *registry = &server->registry;
    struct entry *entry = malloc(sizeof *entry);
    if (!entry) {
        error_set(error, ERROR_LIMIT, "out of memory");
        return NULL;
    }
    *entry = (struct entry){
        .server = server, .state = ENTRY_BUILDING, .end = {.gate = server->chores, .done = on_ended}};
    if (name)
        snprintf(entry->name, sizeof entry->name, "%s", name);
    while (!name && (!entry->name[0] || is_taken(registry, entry->name)))
        snprintf(entry->name, sizeof entry->name, "world-%" PRIu64, ++registry->names_made);
    if (!check_room(registry, entry->name, replaces, error) ||
        !(entry->runner = runner_create(&server->host, error))) {
        free(entry);
        return NULL;
    }
    entry->id = server->folder ? folder_new_id(server->folder) : 0;
    TAILQ_INSERT_TAIL(&registry->entries, entry, link);
    LIST_INSERT_HEAD(&registry->buckets[bucket_of(entry->name)], entry, namesakes);
    registry->count++;
    return entry;
}

void registry_rename(struct entry *entry, const char *name) {
    LIST_REMOVE(entry, namesakes);
    snprintf(entry->name, sizeof entry->name, "%s", name);
    LIST_INSERT_HEAD(&entry->server->registry.buckets[bucket_of(name)], entry, namesakes);
}

void registry_admit(struct entry *entry) {
    entry->state = ENTRY_LIVE;
    upkeep_schedule(entry->server);
}

void registry_end(struct entry *entry, struct request *waiter) {
    if (entry->state == ENTRY_ENDING)
        return;
    struct state_file *file = &entry->runner->checkpointer.file;
    if (entry->state != ENTRY_BUILDING && file->folder && !entry->runner->outlives)
        state_file_remove(file);
    entry->state = ENTRY_ENDING;
    entry->server->registry.count--;
    upkeep_watch_endings(entry->server);
    entry->waiter = waiter;
    runner_stop(entry->runner, &entry->end);
    watch_end(entry);
}

void registry_end_owned(const struct connection *owner) {
    struct entry *entry;
    TAILQ_FOREACH (entry, &owner->server->registry.entries, link)
        if (entry->owner == owner)
            registry_end(entry, NULL);
}
