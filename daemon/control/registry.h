// The worlds of a server, by name. Only the libuv thread uses it.
#pragma once

#include "daemon/control/connection.h"
#include "daemon/world/runner/runner.h"

// Only a live world can be found. One that is being built keeps its name from all that do not replace.
enum entry_state { ENTRY_RECOVERING, ENTRY_BUILDING, ENTRY_LIVE, ENTRY_ENDING };

struct entry {
    TAILQ_ENTRY(entry) link;
    LIST_ENTRY(entry) namesakes; // in its bucket
    struct server *server;
    enum entry_state state;
    char name[NAME_SIZE];
    uint64_t id;                  // in the state folder
    struct error storage_trouble; // why its world could not be stored when it was built; else no message
    struct runner *runner;
    struct connection *owner;    // NULL unless it ends with a connection
    char stored_name[NAME_SIZE]; // as the world's thread has read it, while it recovers
    struct job announce, recover, mend, end;
    bool is_mending, mends_segment;
    struct request *waiter;           // finished once the world has ended
    uint8_t watches[MAX_CONNECTIONS]; // enum watch, for each connection
    LIST_HEAD(, recorder) recorders;
};

struct registry {
    TAILQ_HEAD(, entry) entries;            // oldest first
    LIST_HEAD(, entry) buckets[MAX_WORLDS]; // by the hash of the name
    uint32_t count;                         // of those that are not ending
    uint64_t names_made;
};

// NULL if there is none of that name in that state.
struct entry *registry_find(const struct registry *registry, const char *name, enum entry_state state);

// The live world of that name. NULL on failure.
struct entry *registry_require(const struct registry *registry, const char *name, struct error *error);

// Says that the name is taken. Always false.
bool registry_refuse_name(const char *name, struct error *error);

// Makes a runner for a world to be built by. A NULL name is made up. With `replaces`, another world may
// have the same name. NULL on failure.
struct entry *registry_add(struct server *server, const char *name, bool replaces, struct error *error);

void registry_rename(struct entry *entry, const char *name);

// Makes a world that has been built or recovered live.
void registry_admit(struct entry *entry);

// Frees the name and the stored files at once, unless the world outlives the daemon, and the world once the
// jobs ahead are done. Then `waiter`, if not NULL, is finished as its `succeeded` says. Does nothing to a
// world that is already ending.
void registry_end(struct entry *entry, struct request *waiter);
void registry_end_owned(const struct connection *owner);
