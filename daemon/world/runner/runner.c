#include "daemon/world/runner/runner.h"

#include "daemon/world/storage/replay.h"

#include <stdlib.h>
#include <string.h>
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

static void swap_status(struct runner *runner, struct status *status) {
    const struct status *old = runner->shown;
    pthread_mutex_lock(&runner->status_lock);
    runner->shown = status;
    pthread_mutex_unlock(&runner->status_lock);
    const bool is_news =
        status->frame != old->frame || status->state != old->state || strcmp(status->shm, old->shm) != 0;
    if (is_news && runner->is_watched && !atomic_exchange(&runner->has_changed, true))
        runner->host->notice_change(runner->host);
}

static void show_status(struct runner *runner) {
    struct status *status = &runner->statuses[runner->shown == runner->statuses];
    status_begin(status);
    if (world_is_whole(runner->world)) {
        history_report(runner->world->history, &status->report);
        status->history_warning_count = status->warning_count;
    } else {
        status_repeat_history(status, runner_lock_status(runner));
        runner_unlock_status(runner);
    }
    world_describe(runner->world, status);
    if (runner->segment_trouble.message[0])
        report_warning(&status->report, "its segment was removed: %s", runner->segment_trouble.message);
    checkpointer_describe(&runner->checkpointer, status);
    pace_describe(&runner->pace, status, clock_now_ns());
    swap_status(runner, status);
}

void runner_refresh(struct runner *runner) {
    checkpointer_flush(&runner->checkpointer, runner->world, clock_now_ns());
    show_status(runner);
}

// It comes after a reply or a frame, so that a checkpoint does not hold that up.
static void tend(struct runner *runner, uint64_t now_ns) {
    if (runner->world && !runner->is_stopping &&
        checkpointer_tend(&runner->checkpointer, runner->world, now_ns))
        show_status(runner);
}

static void settle(struct runner *runner) {
    if (runner->world && runner->world->publisher.is_writing) {
        world_settle(runner->world);
        runner_refresh(runner);
    }
}

// ---- Jobs ----

static void hand_back(struct runner *runner, struct job *job) {
    if (runner->world)
        runner_refresh(runner);
    runner->host->hand_back(runner->host, job);
    tend(runner, clock_now_ns());
}

static void conclude_steps(struct runner *runner) {
    struct job *job = runner->stepping.job;
    runner->stepping.job = NULL;
    world_settle(runner->world);
    pace_start(&runner->pace, clock_now_ns()); // a patch may have resumed it meanwhile
    runner->stepping.conclude(job, runner, runner->stepping.steps);
    hand_back(runner, job);
}

static void conclude_steps_if_done(struct runner *runner) {
    if (runner->stepping.job &&
        (runner->stepping.steps.left == 0 || !world_check(runner->world, &(struct error){0})))
        conclude_steps(runner);
}

static void run_job(struct runner *runner, struct job *job) {
    if ((job->is_dropped = runner->is_stopping && clock_now_ns() > runner->stopping_since_ns + PATIENCE_NS)) {
        runner->host->hand_back(runner->host, job);
        return;
    }
    settle(runner);
    const double period_before = is_running(runner) ? period_ns(runner) : -1;
    runner->busy_since_ns = clock_now_ns();
    job->run(job, runner);
    runner->busy_since_ns = 0;
    if (is_running(runner) && period_ns(runner) != period_before) {
        // A new speed counts from the last step, unless that would make the next one late already.
        const uint64_t now_ns = clock_now_ns();
        if (period_before < 0 || pace_next_ns(&runner->pace, period_ns(runner)) < now_ns)
            pace_start(&runner->pace, now_ns);
    }
    if (job != runner->stepping.job)
        hand_back(runner, job);
    conclude_steps_if_done(runner);
}

// Runs the jobs that may pass the steps of `stepping`, which may be NULL. False if those must yield.
static bool let_jobs_pass(struct runner *runner, const struct job *stepping, uint64_t now_ns) {
    struct mailbox *mailbox = &runner->mailbox;
    const bool is_own = stepping == runner->stepping.job;
    for (struct job *job;
         (job = mailbox_take_passing(mailbox, stepping, runner->world->is_mid_step, now_ns));) {
        run_job(runner, job);
        if (is_own && stepping != runner->stepping.job) // a fault has concluded them
            return false;
    }
    return !mailbox_interrupts(mailbox, stepping, now_ns);
}

// The same, and again for as long as the world is held back.
static bool await_turn(struct runner *runner, const struct job *stepping) {
    for (uint64_t events; events = runner->mailbox.events, let_jobs_pass(runner, stepping, clock_now_ns());) {
        if (!is_held_back(runner))
            return true;
        settle(runner);
        executor_leave_other_gates(NULL);
        mailbox_await(&runner->mailbox, events, clock_now_ns() + held_back_check_ns);
    }
    return false;
}

// ---- In the middle of a step ----

static bool has_no_interruption(void *context) {
    return !mailbox_interrupts(&((struct runner *)context)->mailbox, NULL, clock_now_ns());
}

// Builds the world as it was before this step, from its state file. False if that cannot be done.
static bool undo_step(struct runner *runner) {
    struct step_attempt *attempt = &runner->attempt;
    if (attempt->has_tried_undoing)
        return false;
    attempt->has_tried_undoing = true;
    checkpointer_flush(&runner->checkpointer, runner->world, clock_now_ns());
    runner->busy_since_ns = clock_now_ns();
    attempt->twin = replay_twin(&runner->checkpointer, runner->world->resources,
                                (struct yield){has_no_interruption, runner});
    runner->busy_since_ns = 0;
    return attempt->twin != NULL;
}

// A job that needs the step finished holds up those behind it, but for a pause. NULL if the step has to go
// on.
static struct job *first_to_run_midway(struct runner *runner, struct job *first) {
    if (first->midway != MIDWAY_WAITS)
        return first;
    struct job *job = first;
    while (job && !(job->manner == JOB_INTERRUPTS && job->midway == MIDWAY_RUNS))
        job = mailbox_peek(&runner->mailbox, job);
    return job;
}

static bool gains_from_undoing(const struct job *job, const struct history *history) {
    return job->midway == MIDWAY_WAITS ||
           (job->midway == MIDWAY_PATCHES && history->patch_floor <= history->step);
}

// A running world's step is undone, once, for a patch that may be meant to make it quicker.
static bool undo_for_remedy(struct runner *runner) {
    const struct job *job = mailbox_peek(&runner->mailbox, NULL);
    const struct history *history = runner->world->history;
    if (!job || !job->may_remedy || runner->stepping.job || runner->remedied_step == history->step + 1 ||
        clock_now_ns() < runner->attempt.began_ns + SLOW_STEP_NS || !gains_from_undoing(job, history))
        return false;
    runner->remedied_step = history->step + 1;
    return undo_step(runner);
}

// Runs jobs until the step is wanted again. False if it is to be abandoned.
static bool serve_midway(struct runner *runner) {
    for (;;) {
        const uint64_t events = runner->mailbox.events;
        const bool is_interrupted = !let_jobs_pass(runner, runner->stepping.job, clock_now_ns());
        const bool is_wanted = runner->stepping.job || is_running(runner);
        if (is_wanted && !is_interrupted)
            return !undo_for_remedy(runner);
        if (runner->is_stopping)
            return false;
        if (runner->stepping.job)
            conclude_steps(runner);
        struct job *job = mailbox_peek(&runner->mailbox, NULL);
        if (!job) {
            executor_leave_other_gates(NULL);
            mailbox_await(&runner->mailbox, events, UINT64_MAX);
            continue;
        }
        if (!is_interrupted && gains_from_undoing(job, runner->world->history) && undo_step(runner))
            return false;
        if (!(job = first_to_run_midway(runner, job)))
            return true;
        mailbox_remove(&runner->mailbox, job);
        if (job->midway == MIDWAY_RESETS && world_prepare_reset(runner->world, &(struct error){0})) {
            runner->attempt.abandoner = job;
            return false;
        }
        run_job(runner, job);
    }
}

static bool attend(void *context) {
    struct runner *runner = context;
    const uint64_t now_ns = clock_now_ns();
    runner->busy_since_ns = now_ns;
    if (runner->mailbox.count == 0 || now_ns - runner->attempt.began_ns < PATIENCE_NS)
        return true;
    runner->busy_since_ns = 0;
    const bool was_claimed = backends_claim_core(runner->world->resources->backends, false);
    const bool goes_on = serve_midway(runner);
    backends_claim_core(runner->world->resources->backends, was_claimed);
    runner->busy_since_ns = clock_now_ns();
    runner->attempt.suspended_ns += runner->busy_since_ns - now_ns;
    return goes_on;
}

// ---- Steps ----

static void apply_due_patches(struct runner *runner) {
    const uint64_t began_ns = clock_now_ns();
    runner->busy_since_ns = began_ns;
    world_apply_due(runner->world);
    runner->busy_since_ns = 0;
    runner->checkpointer.work_ns += clock_now_ns() - began_ns;
}

static void count_step(struct runner *runner) {
    const uint64_t ended_ns = runner->stepped_ns = clock_now_ns(),
                   cost_ns = ended_ns - runner->attempt.began_ns - runner->attempt.suspended_ns;
    pace_measure(&runner->pace, cost_ns);
    runner->checkpointer.work_ns += cost_ns;
    checkpointer_note_step(&runner->checkpointer, runner->world, ended_ns);
    struct asked_steps *asked = &runner->stepping.steps;
    if (runner->stepping.job) {
        asked->has_rested = asked->until_rest && world_is_at_rest(runner->world);
        asked->left = asked->has_rested ? 0 : asked->left - 1;
    } else if (is_running(runner)) {
        pace_advance(&runner->pace, period_ns(runner), ended_ns);
    }
}

static void take_step(struct runner *runner, uint64_t due_ns) {
    struct step_attempt *attempt = &runner->attempt;
    *attempt = (struct step_attempt){.began_ns = clock_now_ns()};
    runner->busy_since_ns = runner->stepping_since_ns = attempt->began_ns;
    world_step(runner->world, due_ns, (struct yield){attend, runner});
    runner->busy_since_ns = runner->stepping_since_ns = 0;
    if (attempt->twin) {
        world_take_over(runner->world, attempt->twin);
        runner->stepped_ns = clock_now_ns(); // so that the jobs which wait come before the next try
    } else if (attempt->abandoner) {
        run_job(runner, attempt->abandoner);
    } else if (world_is_whole(runner->world)) {
        count_step(runner);
    }
}

// Logging and checkpoints wait for the reply, if one is due.
static void end_turn(struct runner *runner) {
    const bool was_stepping = runner->stepping.job != NULL;
    conclude_steps_if_done(runner);
    if (was_stepping && !runner->stepping.job)
        return;
    if (is_running(runner) || runner->stepping.job)
        show_status(runner);
    else
        runner_refresh(runner);
    tend(runner, runner->stepped_ns);
}

static void take_asked_step(struct runner *runner) {
    if (!await_turn(runner, runner->stepping.job)) {
        if (runner->stepping.job)
            conclude_steps(runner);
        return;
    }
    struct backends *backends = runner->world->resources->backends;
    apply_due_patches(runner);
    backends_claim_core(backends, runner->stepping.job->gate != NULL); // the rest of a batch has the others
    take_step(runner, clock_now_ns());
    backends_claim_core(backends, false);
    end_turn(runner);
}

static void take_paced_step(struct runner *runner, uint64_t due_ns) {
    apply_due_patches(runner);
    if (is_running(runner)) // a timed patch may have paused it
        take_step(runner, due_ns);
    end_turn(runner);
}

// Waits while a running world is held back, unless a job comes first. The time is not made up afterwards.
static struct job *await_release(struct runner *runner) {
    settle(runner);
    struct job *job = NULL;
    for (uint64_t events; events = runner->mailbox.events, is_held_back(runner);) {
        if ((job = mailbox_take(&runner->mailbox, clock_now_ns())))
            break;
        mailbox_await(&runner->mailbox, events, UINT64_MAX);
    }
    pace_forgive(&runner->pace, period_ns(runner), clock_now_ns());
    return job;
}

// Takes a running world's next step, unless a job's turn comes first. Jobs and steps go by their times, but a
// late step counts as due only when the one before it ended, so neither kind can starve the other.
static struct job *pace_or_take_job(struct runner *runner) {
    if (is_held_back(runner))
        return await_release(runner);
    const uint64_t due_ns = pace_next_ns(&runner->pace, period_ns(runner));
    if (due_ns > clock_now_ns())
        settle(runner);
    struct job *job = mailbox_take(&runner->mailbox, MAX(due_ns, runner->stepped_ns));
    if (!job)
        take_paced_step(runner, due_ns);
    return job;
}

// Takes steps until it is a job's turn. NULL if there is nothing to do.
static struct job *next_job(struct runner *runner) {
    for (;;) {
        if (runner->stepping.job) {
            take_asked_step(runner);
        } else if (is_running(runner) && !runner->is_stopping) {
            executor_leave_other_gates(NULL);
            struct job *job = pace_or_take_job(runner);
            if (job)
                return job;
        } else {
            settle(runner);
            struct job *job = mailbox_peek(&runner->mailbox, NULL);
            return job ? mailbox_remove(&runner->mailbox, job) : NULL;
        }
    }
}

static bool work(struct task *task) {
    struct runner *runner = OWNER_OF(task, struct runner, task);
    struct job *job;
    while ((job = next_job(runner)) && job != runner->last_job) {
        if (!runner->is_stopping)
            executor_leave_other_gates(job->gate);
        run_job(runner, job);
    }
    if (!job) {
        state_file_rest(&runner->checkpointer.file);
        return true;
    }
    checkpointer_release(&runner->checkpointer, runner->world, runner->outlives);
    world_destroy(runner->world);
    executor_note_end(runner->host->executor);
    runner->host->hand_back(runner->host, job);
    return false;
}

void runner_await_frame(struct runner *runner, const struct job *job) {
    if (world_is_whole(runner->world) && is_held_back(runner))
        await_turn(runner, job);
}

void runner_allow_frames(struct runner *runner, uint64_t last) {
    runner->last_allowed_frame = last;
    mailbox_nudge(&runner->mailbox);
}

static bool update(struct runner *runner, struct value *entry, uint64_t *first_step, struct error *error) {
    const uint64_t began_ns = clock_now_ns();
    if (!world_update(runner->world, entry, first_step, error))
        return false;
    checkpointer_note_update(&runner->checkpointer, runner->world, entry);
    runner->checkpointer.work_ns += clock_now_ns() - began_ns;
    return true;
}

bool runner_update(struct runner *runner, struct value *entry, uint64_t *first_step, struct error *error) {
    if (!value_get(entry, "stamp"))
        return update(runner, entry, first_step, error);
    // The log and the journal get the outcome, `until`, so that a replay does not depend on arrival times.
    const struct scene *scene = &runner->world->history->draft->scene;
    const struct value *patch = value_get(entry, "patch");
    const double stamp = value_get_number(entry, "stamp"),
                 now = (double)world_step_of(runner->world, entry) / scene->rate;
    const double until = stamps_arrival(&runner->stamps, patch, stamp,
                                        (struct stamp_clock){now, 1 / scene->rate, scene->speed});
    struct value *timed = value_with(entry, "until", value_scalar(VALUE_NUMBER, until));
    const bool is_accepted = timed ? update(runner, timed, first_step, error) : FAIL_OUT_OF_MEMORY(error);
    if (is_accepted)
        stamps_note(&runner->stamps, patch, stamp, until);
    value_release(timed);
    return is_accepted;
}

void runner_ask_for_steps(struct runner *runner, struct job *job, struct asked_steps steps,
                          steps_conclusion *conclude) {
    world_set_paused(runner->world, true);
    runner->stepping.job = job;
    runner->stepping.steps = steps;
    runner->stepping.conclude = conclude;
}

void runner_destroy(struct runner *runner) {
    mailbox_release(&runner->mailbox);
    pthread_mutex_destroy(&runner->status_lock);
    status_release(&runner->statuses[0]);
    status_release(&runner->statuses[1]);
    free(runner);
}

struct runner *runner_create(struct runner_host *host, struct error *error) {
    if (!executor_ensure_thread(host->executor)) {
        error_set(error, ERROR_LIMIT, "cannot start the world's thread: %m");
        return NULL;
    }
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
    runner->task.work = work;
    return runner;
}

void runner_post(struct runner *runner, struct job *job) {
    struct gate *gate = job->gate;
    mailbox_post(&runner->mailbox, job);
    executor_wake(runner->host->executor, &runner->task, gate);
}

void runner_stop(struct runner *runner, struct job *job) {
    job->manner = JOB_INTERRUPTS;
    job->midway = MIDWAY_WAITS; // it is taken only once the step has been left
    runner->last_job = job;
    runner->stopping_since_ns = clock_now_ns();
    runner->is_stopping = true;
    runner_post(runner, job);
}

struct status *runner_lock_status(struct runner *runner) {
    pthread_mutex_lock(&runner->status_lock);
    return runner->shown;
}

void runner_unlock_status(struct runner *runner) {
    pthread_mutex_unlock(&runner->status_lock);
}
