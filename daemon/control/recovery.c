#include "daemon/control/recovery.h"

#include "daemon/control/server.h"
#include "daemon/log.h"
#include "daemon/machine.h"
#include "daemon/world/storage/replay.h"

#include <string.h>

static void advance(struct server *server);

static void replay(struct job *job, struct runner *runner) {
    const struct server *server = OWNER_OF(job, struct entry, recover)->server;
    const struct replay_terms terms = {server->resources,
                                       server->recovery.has_crashed ? &server->recovery.crash : NULL,
                                       &runner->is_stopping};
    runner->world = replay_world(&runner->keeper, &terms);
}

// Two files have one name if the daemon died in replacing a world, or once had to leave the older behind.
static void admit(struct entry *entry) {
    memcpy(entry->name, runner_lock_status(entry->runner)->name, sizeof entry->name);
    runner_unlock_status(entry->runner);
    struct entry *older = registry_find(&entry->server->registry, entry->name, ENTRY_LIVE);
    entry->state = ENTRY_LIVE;
    if (!older)
        return;
    older = older->id < entry->id ? older : entry;
    older->runner->outlives =
        !folder_set_aside(entry->server->folder, older->id, "a newer world has its name");
    registry_end(older, NULL);
}

static void after_replay(struct job *job) {
    struct entry *entry = OWNER_OF(job, struct entry, recover);
    struct server *server = entry->server;
    if (server->is_stopping)
        return;
    if (entry->runner->world) {
        entry->runner->outlives = false;
        admit(entry);
    } else {
        registry_end(entry, NULL);
    }
    server->recovery.finished++;
    advance(server);
}

static bool start_next(struct server *server) {
    const uint64_t id = server->recovery.ids.items[server->recovery.started++];
    struct error error;
    struct entry *entry = registry_add(server, "", true, &error);
    if (!entry) {
        folder_warn(server->folder, "left a world for the next start: %s", error.message);
        return false;
    }
    entry->state = ENTRY_RECOVERING;
    entry->id = id;
    entry->recover = (struct job){.run = replay, .done = after_replay};
    entry->runner->outlives = true;
    runner_allow_frames(entry->runner, 0);
    keeper_init(&entry->runner->keeper, server->folder, id);
    mailbox_post(&entry->runner->mailbox, &entry->recover);
    return true;
}

static void finish(struct server *server) {
    int count = 0;
    struct entry *entry;
    TAILQ_FOREACH (entry, &server->registry.entries, link) {
        count += entry->state == ENTRY_LIVE;
        runner_allow_frames(entry->runner, UINT64_MAX);
    }
    if (count > 0)
        log_line("brought back %d world%s", count, count == 1 ? "" : "s");
    if (server->recovery.has_crashed)
        crash_remove_note();
    server->recovery.done(server);
}

static void advance(struct server *server) {
    struct recovery *recovery = &server->recovery;
    while (recovery->started < recovery->ids.count &&
           recovery->started - recovery->finished < recovery->at_once)
        recovery->finished += !start_next(server);
    if (recovery->finished == recovery->ids.count)
        finish(server);
}

bool recovery_start(struct server *server, void (*done)(struct server *server), struct error *error) {
    struct recovery *recovery = &server->recovery;
    recovery->done = done;
    if (server->folder) {
        crash_watch(server->folder);
        recovery->has_crashed = crash_read_note(&recovery->crash);
        if (!folder_list(server->folder, &recovery->ids, error))
            return false;
    }
    recovery->at_once = recovery->has_crashed ? 1 : machine_cpus();
    advance(server);
    return true;
}
