// The jobs that wait for a world's thread. They run in order, but for those that a long step lets pass.
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

struct runner;

// What a job does on finding a long step ahead of it.
enum job_manner {
    JOB_WAITS,      // for its end
    JOB_PASSES,     // between two steps, unless its own sender has a job ahead of it
    JOB_READS,      // the same, but after a short wait it passes even its own sender's jobs
    JOB_INTERRUPTS, // after a short wait, it cuts short every step that is ahead of it
};

struct job {
    TAILQ_ENTRY(job) link;
    enum job_manner manner;
    uint32_t sender; // below MAX_CONNECTIONS
    uint64_t posted_ns;
    _Atomic bool is_abandoned; // its sender has gone, so any other job that has to wait interrupts it
    void (*run)(struct job *job, struct runner *runner); // on the world's thread
    void (*done)(struct job *job);                       // afterwards, on the thread that posted it
};

TAILQ_HEAD(job_list, job);

struct mailbox {
    pthread_mutex_t lock;
    pthread_cond_t posted;
    struct job_list jobs;
    _Atomic uint32_t count;
    _Atomic uint64_t events; // posts and nudges
};

void mailbox_init(struct mailbox *mailbox);
void mailbox_release(struct mailbox *mailbox);
void mailbox_post(struct mailbox *mailbox, struct job *job);

// Sleeps while `events` is as given, until `deadline_ns` at most. A nudge only ends that sleep.
void mailbox_await(struct mailbox *mailbox, uint64_t events, uint64_t deadline_ns);
void mailbox_nudge(struct mailbox *mailbox);

// The first job, if it is posted by `deadline_ns`; else NULL, once that time has come. UINT64_MAX waits
// for ever.
struct job *mailbox_take(struct mailbox *mailbox, uint64_t deadline_ns);

// The first job, posted by `now_ns`, that may pass `stepping`; or NULL. Sets `*must_yield` if a job
// interrupts it.
struct job *mailbox_take_passing(struct mailbox *mailbox, const struct job *stepping, uint64_t now_ns,
                                 bool *must_yield);
