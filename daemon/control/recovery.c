#include "daemon/control/recovery.h"

#include "daemon/control/request.h"
#include "daemon/control/server.h"
#include "daemon/log.h"
#include "daemon/world/storage/replay.h"

#include <string.h>

// Nearly every recovery is over by then, so that a client which lists the worlds finds all of them ready.
enum { PATIENCE_MS = 1500 };

static void advance(struct server *server);

static bool is_wanted(void *entry) {
    return !((struct entry *)entry)->runner->is_stopping;
}

// On the world's thread. A fallback has the same name as the file that it stands in for.
static void announce_name(void *context, const char *name) {
    struct entry *entry = context;
    if (entry->stored_name[0])
        return;
    snprintf(entry->stored_name, sizeof entry->stored_name, "%s", name);
    entry->server->host.hand_back(&entry->server->host, &entry->announce);
}

static void take_name(struct job *job) {
    struct entry *entry = OWNER_OF(job, struct entry, announce);
    registry_rename(entry, entry->stored_name);
    recovery_wake(entry->server);
}

static void replay(struct job *job, struct runner *runner) {
    struct entry *entry = OWNER_OF(job, struct entry, recover);
    const struct recovery *recovery = &entry->server->recovery;
    const struct replay_terms terms = {entry->server->resources,
                                       recovery->has_crashed ? &recovery->crash : NULL,
                                       {is_wanted, entry},
                                       announce_name};
    runner->world = replay_world(&runner->checkpointer, &terms);
}

// Two files have one name if the daemon died in replacing a world, or once had to leave the older behind.
static void admit(struct entry *entry) {
    struct entry *older = registry_find(&entry->server->registry, entry->name, ENTRY_LIVE);
    entry->runner->outlives = false;
    registry_admit(entry);
    if (!entry->server->recovery.has_crashed)
        runner_allow_frames(entry->runner, UINT64_MAX);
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
    if (entry->state == ENTRY_RECOVERING && entry->runner->world)
        admit(entry);
    else
        registry_end(entry, NULL);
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
    entry->recover = (struct job){.gate = server->chores, .run = replay, .done = after_replay};
    entry->announce.done = take_name;
    entry->runner->outlives = true;
    runner_allow_frames(entry->runner, 0);
    checkpointer_init(&entry->runner->checkpointer, server->folder, id);
    runner_post(entry->runner, &entry->recover);
    return true;
}

static void finish(struct server *server) {
    struct recovery *recovery = &server->recovery;
    int count = 0;
    struct entry *entry;
    TAILQ_FOREACH (entry, &server->registry.entries, link) {
        count += entry->state == ENTRY_LIVE && entry->stored_name[0];
        if (recovery->has_crashed)
            runner_allow_frames(entry->runner, UINT64_MAX);
    }
    if (count > 0)
        log_line("brought back %d world%s", count, count == 1 ? "" : "s");
    if (recovery->has_crashed)
        crash_remove_note();
    uv_timer_stop(&recovery->patience);
}

static void advance(struct server *server) {
    struct recovery *recovery = &server->recovery;
    while (recovery->started < recovery->ids.count &&
           (!recovery->has_crashed || recovery->started == recovery->finished))
        recovery->finished += !start_next(server);
    if (recovery->finished == recovery->ids.count)
        finish(server);
    recovery_wake(server);
}

static void lose_patience(uv_timer_t *timer) {
    recovery_wake(timer->loop->data);
}

bool recovery_start(struct server *server, struct error *error) {
    struct recovery *recovery = &server->recovery;
    uv_timer_init(&server->loop, &recovery->patience);
    uv_unref((uv_handle_t *)&recovery->patience);
    if (server->folder) {
        crash_watch(server->folder);
        recovery->has_crashed = crash_read_note(&recovery->crash);
        if (!folder_list(server->folder, &recovery->ids, error))
            return false;
    }
    uv_timer_start(&recovery->patience, lose_patience, PATIENCE_MS, 0);
    advance(server);
    return true;
}

// A world whose file has not been read yet may turn out to have any name.
static bool must_wait(const struct request *request, const char *name) {
    const struct server *server = request->connection->server;
    const struct recovery *recovery = &server->recovery;
    if (recovery->finished == recovery->ids.count || server->is_stopping)
        return false;
    if (recovery->has_crashed || (!name && uv_is_active((const uv_handle_t *)&recovery->patience)))
        return true;
    const struct registry *registry = &server->registry;
    return registry_find(registry, "", ENTRY_RECOVERING) ||
           (name && request->method != METHOD_WORLD_DESTROY &&
            registry_find(registry, name, ENTRY_RECOVERING));
}

bool recovery_defers(struct request *request, const char *name, void (*retry)(struct request *request)) {
    if (!must_wait(request, name))
        return false;
    request->retry = retry;
    request_hold(request);
    return true;
}

void recovery_wake(struct server *server) {
    for (struct connection *connection = server->connections;
         connection < server->connections + MAX_CONNECTIONS; connection++) {
        struct request *request = connection->holder;
        if (!request || !request->retry)
            continue;
        void (*retry)(struct request *) = request->retry;
        request->retry = NULL;
        connection->holder = NULL;
        retry(request);
        connection_advance(connection);
    }
}
