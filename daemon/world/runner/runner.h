// Steps a world on time, runs jobs between steps, and keeps a status for others. It borrows a thread for as
// long as the world runs or has jobs, and that is the world's thread meanwhile.
//
// A step that lasts longer than PATIENCE_NS also looks for jobs while it runs. One that pauses the world
// suspends the step where it is, and a later step or resume goes on from there, with the same bits.
#pragma once

#include "daemon/scene/stamps.h"
#include "daemon/world/runner/executor.h"
#include "daemon/world/runner/mailbox.h"
#include "daemon/world/runner/pace.h"
#include "daemon/world/storage/checkpointer.h"

enum { SLOW_STEP_NS = 1000000000 };

// How a runner reaches whoever started it. Both functions are called on the runner's thread.
struct runner_host {
    struct executor *executor;
    void (*hand_back)(struct runner_host *host, struct job *job);
    void (*notice_change)(struct runner_host *host);
};

// Steps that a job has asked for.
struct asked_steps {
    uint64_t left; // at the end, some are if it was interrupted or the world failed
    bool until_rest, has_rested;
};

// Ends such a job.
typedef void steps_conclusion(struct job *job, struct runner *runner, struct asked_steps steps);

struct runner {
    // For any thread.
    struct mailbox mailbox;
    _Atomic bool is_watched;  // set it to have notice_change() called
    _Atomic bool has_changed; // a watched world has a new frame or state; the host clears it
    _Atomic bool is_stopping;
    _Atomic uint64_t busy_since_ns; // when a job, or the stretch of a step between two yields, began; else 0
    _Atomic uint64_t stepping_since_ns; // when the step under way began; else 0
    bool outlives;                      // set it before runner_stop() to leave the world in the state folder

    // For jobs.
    struct world *world; // NULL until a job creates it
    struct pace pace;
    struct stamps stamps;
    struct checkpointer checkpointer;
    struct error segment_trouble; // why a segment that was removed cannot be made again; else no message

    struct runner_host *host;
    struct task task;
    struct job *_Atomic last_job;
    uint64_t stopping_since_ns;
    _Atomic uint64_t last_allowed_frame;
    uint64_t remedied_step; // the last that was undone while the world ran
    uint64_t stepped_ns;    // when the last step ended

    struct {
        struct job *job; // NULL unless one is taking steps
        struct asked_steps steps;
        steps_conclusion *conclude;
    } stepping;

    // The step under way.
    struct step_attempt {
        uint64_t began_ns, suspended_ns;
        bool has_tried_undoing;
        struct world *twin;    // the world as it was before the step, to go on from
        struct job *abandoner; // the job that runs next, in place of the rest of the step
    } attempt;

    pthread_mutex_t status_lock;
    struct status statuses[2], *shown;
};

// NULL on failure.
struct runner *runner_create(struct runner_host *host, struct error *error);

// For the thread that created it.
void runner_post(struct runner *runner, struct job *job);

// Posts the last job, which needs no `run`. It comes back once the world is destroyed, and runner_destroy()
// must follow.
void runner_stop(struct runner *runner, struct job *job);
void runner_destroy(struct runner *runner);

// For any thread. The status stays as it is until it is unlocked.
struct status *runner_lock_status(struct runner *runner);
void runner_unlock_status(struct runner *runner);

// For any thread: holds the world back from the frames after this one. Two may be under way already.
void runner_allow_frames(struct runner *runner, uint64_t last);

// For a job that will publish a frame: waits while the world is held back, unless another job interrupts.
void runner_await_frame(struct runner *runner, const struct job *job);

// For a job: world_update(), with the entry logged.
bool runner_update(struct runner *runner, struct value *entry, uint64_t *first_step, struct error *error);

// For a job: logs what has happened and brings the status up to date, as also happens after every job.
void runner_refresh(struct runner *runner);

// For a job: pauses the world and asks for steps, which follow once `run` returns. Other jobs may pass
// between them. The job is handed back after `conclude`.
void runner_ask_for_steps(struct runner *runner, struct job *job, struct asked_steps steps,
                          steps_conclusion *conclude);
