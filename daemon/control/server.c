#include "daemon/control/server.h"

#include "daemon/control/admission.h"
#include "daemon/control/json_schema.h"
#include "daemon/control/request.h"
#include "daemon/control/watch.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

enum { CHORES_AT_ONCE = 256 };

static void hand_back(struct runner_host *host, struct job *job) {
    struct server *server = OWNER_OF(host, struct server, host);
    pthread_mutex_lock(&server->finished_lock);
    TAILQ_INSERT_TAIL(&server->finished, job, link);
    pthread_mutex_unlock(&server->finished_lock);
    eventfd_write(server->bell, 1);
}

static void notice_change(struct runner_host *host) {
    struct server *server = OWNER_OF(host, struct server, host);
    server->has_changes = true;
    eventfd_write(server->bell, 1);
}

// The loop ends once nothing holds it. Worlds hold it through `wake`, until the last has ended.
static void let_go_if_done(struct server *server) {
    if (server->is_stopping && TAILQ_EMPTY(&server->registry.entries))
        uv_unref((uv_handle_t *)&server->wake);
}

static void on_wake(uv_poll_t *wake, int status, int events) {
    (void)status, (void)events;
    struct server *server = wake->loop->data;
    eventfd_read(server->bell, &(eventfd_t){0});
    struct job_list jobs = TAILQ_HEAD_INITIALIZER(jobs);
    pthread_mutex_lock(&server->finished_lock);
    TAILQ_CONCAT(&jobs, &server->finished, link);
    pthread_mutex_unlock(&server->finished_lock);
    for (struct job *job = TAILQ_FIRST(&jobs), *next; job; job = next) {
        next = TAILQ_NEXT(job, link);
        job->done(job);
    }
    if (atomic_exchange(&server->has_changes, false))
        watch_notify(server);
    let_go_if_done(server);
}

static void stop(struct server *server) {
    if (server->is_stopping)
        return;
    server->is_stopping = true;
    sd_notify(false, "STOPPING=1");
    uv_close((uv_handle_t *)&server->listener, NULL);
    struct entry *entry;
    TAILQ_FOREACH (entry, &server->registry.entries, link) {
        if (entry->state == ENTRY_LIVE)
            entry->runner->outlives = true;
        registry_end(entry, NULL);
    }
    recovery_wake(server);
    for (int k = 0; k < MAX_CONNECTIONS; k++)
        connection_advance(&server->connections[k]);
    let_go_if_done(server);
}

static void on_signal(uv_signal_t *signal, int number) {
    (void)number;
    stop(signal->loop->data);
}

static bool check(int status, const char *action, struct error *error) {
    return status == 0 || FAIL(error, ERROR_UNAVAILABLE, "cannot %s: %s", action, uv_strerror(status));
}

static bool catch_signal(struct server *server, uv_signal_t *handle, int number, struct error *error) {
    if (!check(uv_signal_init(&server->loop, handle), "catch signals", error))
        return false;
    uv_unref((uv_handle_t *)handle);
    return check(uv_signal_start(handle, on_signal, number), "catch signals", error);
}

static int watch_bell(struct server *server) {
    if ((server->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
        return uv_translate_sys_error(errno);
    const int status = uv_poll_init(&server->loop, &server->wake, server->bell);
    return status ? status : uv_poll_start(&server->wake, UV_READABLE, on_wake);
}

struct server *server_create(struct resources *resources, struct error *error) {
    struct server *server = calloc(1, sizeof *server);
    if (!check(server ? uv_loop_init(&server->loop) : UV_ENOMEM, "start the event loop", error)) {
        free(server);
        return NULL;
    }
    server->loop.data = server;
    server->resources = resources;
    uv_timer_init(&server->loop, &server->recorder_timer);
    uv_unref((uv_handle_t *)&server->recorder_timer);
    upkeep_init(server);
    server->host = (struct runner_host){executor_create(), hand_back, notice_change};
    server->chores = server->host.executor ? gate_create(server->host.executor, CHORES_AT_ONCE, true) : NULL;
    pthread_mutex_init(&server->finished_lock, NULL);
    TAILQ_INIT(&server->finished);
    TAILQ_INIT(&server->registry.entries);
    writer_init(&server->schema);
    json_schema_write(&server->schema);
    if (check(watch_bell(server), "start the event loop", error) &&
        ((server->chores && !server->schema.failed) || FAIL_OUT_OF_MEMORY(error)) &&
        catch_signal(server, &server->signals[0], SIGTERM, error) &&
        catch_signal(server, &server->signals[1], SIGINT, error))
        return server;
    server_destroy(server);
    return NULL;
}

bool server_run(struct server *server, int socket, struct folder *folder, struct error *error) {
    server->folder = folder;
    uv_pipe_init(&server->loop, &server->listener, false);
    if (!check(uv_pipe_open(&server->listener, socket), "use the socket", error) ||
        !check(uv_listen((uv_stream_t *)&server->listener, SOMAXCONN, admission_on_connection), "listen",
               error) ||
        !recovery_start(server, error))
        return false;
    sd_notify(false, "READY=1");
    uv_run(&server->loop, UV_RUN_DEFAULT);
    return true;
}

bool server_has_stragglers(const struct server *server) {
    return !TAILQ_EMPTY(&server->registry.entries);
}

static void close_handle(uv_handle_t *handle, void *context) {
    (void)context;
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

void server_destroy(struct server *server) {
    if (!server)
        return;
    gate_release(server->chores);
    executor_destroy(server->host.executor);
    uv_walk(&server->loop, close_handle, NULL);
    uv_run(&server->loop, UV_RUN_DEFAULT);
    uv_loop_close(&server->loop);
    if (server->bell >= 0)
        close(server->bell);
    pthread_mutex_destroy(&server->finished_lock);
    writer_release(&server->schema);
    free(server->recovery.ids.items);
    free(server);
}
