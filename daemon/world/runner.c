#include "daemon/world/runner.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

// How often a long step that is held back looks for jobs that have waited long enough to interrupt it.
static const uint64_t held_back_check_ns = 50000000;

static bool is_running(const struct runner *runner) {
    return runner->world && world_state(runner->world) == WORLD_RUNNING;
}

static double period_ns(const struct runner *runner) {
    return world_period_ns(runner->world);
}

static bool is_held_back(const struct runner *runner) {
    const struct publisher *publisher = &runner->world->publisher;
    return segment_newest(publisher->segment)->number + publisher->is_writing >= runner->last_allowed_frame;
}

static void show_status(struct runner *runner) {
    struct status *old = runner->shown, *status = &runner->statuses[old == runner->statuses];
    world_describe(runner->world, status);
    keeper_describe(&runner->keeper, status);
    pace_describe(&runner->pace, status, pace_now_ns());
    pthread_mutex_lock(&runner->status_lock);
    runner->shown = status;
    pthread_mutex_unlock(&runner->status_lock);
    const bool is_news = status->frame != old->frame || status->state != old->state;
    if (is_news && runner->is_watched && !atomic_exchange(&runner->has_changed, true))
        runner->host->notice_change(runner->host);
}

void runner_refresh(struct runner *runner) {
    keeper_flush(&runner->keeper, runner->world, pace_now_ns());
    show_status(runner);
}

// It comes after a reply or a frame, so that a checkpoint does not hold that up.
static void tend(struct runner *runner, uint64_t now_ns) {
    if (runner->world && keeper_tend(&runner->keeper, runner->world, now_ns))
        show_status(runner);
}

static void settle(struct runner *runner) {
    if (runner->world && runner->world->publisher.is_writing) {
        world_settle(runner->world);
        runner_refresh(runner);
    }
}

static void run_job(struct runner *runner, struct job *job) {
    settle(runner);
    const double period_before = is_running(runner) ? period_ns(runner) : -1;
    job->run(job, runner);
    if (is_running(runner) && period_ns(runner) != period_before) {
        // A new speed counts from the last step, unless that would make the next one late already.
        const uint64_t now_ns = pace_now_ns();
        if (period_before < 0 || pace_next_ns(&runner->pace, period_ns(runner)) < now_ns)
            pace_start(&runner->pace, now_ns);
    }
    if (runner->world)
        runner_refresh(runner);
    runner->host->hand_back(runner->host, job);
    tend(runner, pace_now_ns());
}

// Returns when the step ended.
static uint64_t take_step(struct runner *runner, uint64_t due_ns) {
    const uint64_t began_ns = pace_now_ns();
    world_step(runner->world, due_ns);
    const uint64_t ended_ns = pace_now_ns();
    pace_measure(&runner->pace, ended_ns - began_ns);
    runner->keeper.work_ns += ended_ns - began_ns;
    keeper_note_step(&runner->keeper, runner->world, ended_ns);
    return ended_ns;
}

static void take_paced_step(struct runner *runner, uint64_t due_ns, double period) {
    const uint64_t began_ns = pace_now_ns();
    world_apply_due(runner->world);
    runner->keeper.work_ns += pace_now_ns() - began_ns;
    if (is_running(runner)) { // a timed patch may have paused it
        runner->stepped_ns = take_step(runner, due_ns);
        pace_advance(&runner->pace, period, runner->stepped_ns);
    }
    if (is_running(runner))
        show_status(runner);
    else
        runner_refresh(runner);
    tend(runner, runner->stepped_ns);
}

// Waits while a running world is held back, unless a job comes first. The time is not made up afterwards.
static struct job *await_release(struct runner *runner) {
    settle(runner);
    struct job *job = NULL;
    for (uint64_t events; events = runner->mailbox.events, is_held_back(runner);) {
        if ((job = mailbox_take(&runner->mailbox, pace_now_ns())))
            break;
        mailbox_await(&runner->mailbox, events, UINT64_MAX);
    }
    pace_forgive(&runner->pace, period_ns(runner), pace_now_ns());
    return job;
}

// Takes paced steps until it is a job's turn. Jobs and steps go by their times, but a late step counts as
// due only when the one before it ended, so neither kind can starve the other.
static struct job *next_job(struct runner *runner) {
    while (is_running(runner)) {
        if (is_held_back(runner)) {
            struct job *job = await_release(runner);
            if (job)
                return job;
            continue;
        }
        const double period = period_ns(runner);
        const uint64_t due_ns = pace_next_ns(&runner->pace, period);
        if (due_ns > pace_now_ns())
            settle(runner);
        struct job *job = mailbox_take(&runner->mailbox, MAX(due_ns, runner->stepped_ns));
        if (job)
            return job;
        take_paced_step(runner, due_ns, period);
    }
    settle(runner);
    return mailbox_take(&runner->mailbox, UINT64_MAX);
}

static void *run(void *argument) {
    struct runner *runner = argument;
    pthread_setname_np(pthread_self(), "simd-world");
    struct job *job;
    while ((job = next_job(runner)) != runner->last_job)
        run_job(runner, job);
    keeper_release(&runner->keeper, runner->world, runner->outlives);
    world_destroy(runner->world);
    runner->host->hand_back(runner->host, job);
    return NULL;
}

// Runs the jobs that may pass a long step. False if it must yield.
static bool let_jobs_pass(struct runner *runner, const struct job *stepping, uint64_t now_ns) {
    bool must_yield = false;
    for (struct job *job; (job = mailbox_take_passing(&runner->mailbox, stepping, now_ns, &must_yield));)
        run_job(runner, job);
    return !must_yield;
}

// The same, and again for as long as the world is held back.
static bool await_turn(struct runner *runner, const struct job *stepping, uint64_t *now_ns) {
    for (uint64_t events; events = runner->mailbox.events, let_jobs_pass(runner, stepping, *now_ns);) {
        if (!is_held_back(runner))
            return true;
        settle(runner);
        mailbox_await(&runner->mailbox, events, *now_ns + held_back_check_ns);
        *now_ns = pace_now_ns();
    }
    return false;
}

void runner_await_frame(struct runner *runner, const struct job *job) {
    if (is_held_back(runner))
        await_turn(runner, job, &(uint64_t){pace_now_ns()});
}

void runner_allow_frames(struct runner *runner, uint64_t last) {
    runner->last_allowed_frame = last;
    mailbox_nudge(&runner->mailbox);
}

bool runner_update(struct runner *runner, struct value *entry, uint64_t *first_step, struct error *error) {
    const uint64_t began_ns = pace_now_ns();
    if (!world_update(runner->world, entry, first_step, error))
        return false;
    keeper_note_update(&runner->keeper, runner->world, entry);
    runner->keeper.work_ns += pace_now_ns() - began_ns;
    return true;
}

bool runner_step(struct runner *runner, const struct job *job, uint64_t steps, uint64_t *taken,
                 struct error *error) {
    struct world *world = runner->world;
    world_set_paused(world, true);
    uint64_t now_ns = pace_now_ns();
    for (*taken = 0; *taken < steps && await_turn(runner, job, &now_ns); ++*taken) {
        now_ns = take_step(runner, now_ns);
        if (!world_check(world, error))
            return false;
        if (*taken + 1 < steps) { // run_job() does both after the last
            show_status(runner);
            tend(runner, now_ns);
        }
    }
    world_settle(world);
    pace_start(&runner->pace, now_ns); // a patch may have resumed it meanwhile
    if (*taken < steps && runner->is_stopping)
        return FAIL(error, ERROR_UNAVAILABLE, "the world was ended after %" PRIu64 " of the steps", *taken);
    return world_check(world, error);
}

static void destroy(struct runner *runner) {
    mailbox_release(&runner->mailbox);
    pthread_mutex_destroy(&runner->status_lock);
    status_release(&runner->statuses[0]);
    status_release(&runner->statuses[1]);
    free(runner);
}

struct runner *runner_start(struct runner_host *host, struct error *error) {
    struct runner *runner = calloc(1, sizeof *runner);
    if (!runner) {
        error_set(error, ERROR_LIMIT, "out of memory");
        return NULL;
    }
    runner->host = host;
    runner->last_allowed_frame = UINT64_MAX;
    runner->shown = runner->statuses;
    mailbox_init(&runner->mailbox);
    pthread_mutex_init(&runner->status_lock, NULL);
    if ((errno = pthread_create(&runner->thread, NULL, run, runner)) == 0)
        return runner;
    error_set(error, ERROR_LIMIT, "cannot start the world's thread: %m");
    destroy(runner);
    return NULL;
}

void runner_stop(struct runner *runner, struct job *job) {
    job->manner = JOB_INTERRUPTS;
    runner->is_stopping = true;
    runner->last_job = job;
    mailbox_post(&runner->mailbox, job);
}

void runner_join(struct runner *runner) {
    pthread_join(runner->thread, NULL);
    destroy(runner);
}

struct status *runner_lock_status(struct runner *runner) {
    pthread_mutex_lock(&runner->status_lock);
    return runner->shown;
}

void runner_unlock_status(struct runner *runner) {
    pthread_mutex_unlock(&runner->status_lock);
}
