#include "daemon/world/runner/mailbox.h"

#include "daemon/clock.h"

void mailbox_init(struct mailbox *mailbox) {
    *mailbox = (struct mailbox){.lock = PTHREAD_MUTEX_INITIALIZER, .posted = PTHREAD_COND_INITIALIZER};
    TAILQ_INIT(&mailbox->jobs);
}

void mailbox_release(struct mailbox *mailbox) {
    pthread_cond_destroy(&mailbox->posted);
    pthread_mutex_destroy(&mailbox->lock);
}

static void signal_and_unlock(struct mailbox *mailbox) {
    mailbox->events++;
    pthread_mutex_unlock(&mailbox->lock);
    pthread_cond_signal(&mailbox->posted);
}

void mailbox_post(struct mailbox *mailbox, struct job *job) {
    job->posted_ns = clock_now_ns();
    pthread_mutex_lock(&mailbox->lock);
    TAILQ_INSERT_TAIL(&mailbox->jobs, job, link);
    mailbox->count++;
    signal_and_unlock(mailbox);
}

void mailbox_nudge(struct mailbox *mailbox) {
    pthread_mutex_lock(&mailbox->lock);
    signal_and_unlock(mailbox);
}

static void sleep_until(struct mailbox *mailbox, uint64_t deadline_ns) {
    const struct timespec deadline = {(time_t)(deadline_ns / 1000000000), (long)(deadline_ns % 1000000000)};
    if (deadline_ns == UINT64_MAX)
        pthread_cond_wait(&mailbox->posted, &mailbox->lock);
    else
        pthread_cond_clockwait(&mailbox->posted, &mailbox->lock, CLOCK_MONOTONIC, &deadline);
}

void mailbox_await(struct mailbox *mailbox, uint64_t events, uint64_t deadline_ns) {
    pthread_mutex_lock(&mailbox->lock);
    while (mailbox->events == events && clock_now_ns() < deadline_ns)
        sleep_until(mailbox, deadline_ns);
    pthread_mutex_unlock(&mailbox->lock);
}

static struct job *remove_and_unlock(struct mailbox *mailbox, struct job *job) {
    if (job) {
        TAILQ_REMOVE(&mailbox->jobs, job, link);
        mailbox->count--;
    }
    pthread_mutex_unlock(&mailbox->lock);
    return job;
}

struct job *mailbox_take(struct mailbox *mailbox, uint64_t deadline_ns) {
    pthread_mutex_lock(&mailbox->lock);
    while (TAILQ_EMPTY(&mailbox->jobs) && clock_now_ns() < deadline_ns)
        sleep_until(mailbox, deadline_ns);
    struct job *job = TAILQ_FIRST(&mailbox->jobs);
    return remove_and_unlock(mailbox, job && job->posted_ns <= deadline_ns ? job : NULL);
}

struct job *mailbox_peek(struct mailbox *mailbox, const struct job *job) {
    pthread_mutex_lock(&mailbox->lock);
    struct job *next = job ? TAILQ_NEXT(job, link) : TAILQ_FIRST(&mailbox->jobs);
    pthread_mutex_unlock(&mailbox->lock);
    return next;
}

struct job *mailbox_remove(struct mailbox *mailbox, struct job *job) {
    pthread_mutex_lock(&mailbox->lock);
    return remove_and_unlock(mailbox, job);
}

static bool is_overdue(const struct job *job, uint64_t now_ns) {
    return job->posted_ns + PATIENCE_NS <= now_ns;
}

struct job *mailbox_take_passing(struct mailbox *mailbox, const struct job *stepping, bool is_mid_step,
                                 uint64_t now_ns) {
    if (mailbox->count == 0)
        return NULL;
    bool has_job_ahead[NO_SENDER + 1] = {false};
    if (stepping)
        has_job_ahead[stepping->sender] = true;
    pthread_mutex_lock(&mailbox->lock);
    struct job *job;
    TAILQ_FOREACH (job, &mailbox->jobs, link) {
        const bool is_free = job->posted_ns <= now_ns && !has_job_ahead[job->sender];
        if ((job->manner == JOB_PASSES && is_free && (!is_mid_step || job->midway == MIDWAY_RUNS)) ||
            (job->manner == JOB_READS && (is_free || is_overdue(job, now_ns))))
            break;
        has_job_ahead[job->sender] = true;
    }
    return remove_and_unlock(mailbox, job);
}

bool mailbox_interrupts(struct mailbox *mailbox, const struct job *stepping, uint64_t now_ns) {
    if (mailbox->count == 0)
        return false;
    pthread_mutex_lock(&mailbox->lock);
    const struct job *job;
    TAILQ_FOREACH (job, &mailbox->jobs, link) {
        const bool takes_over = stepping && stepping->is_abandoned && job->sender != stepping->sender;
        if ((!stepping || is_overdue(job, now_ns)) && (job->manner == JOB_INTERRUPTS || takes_over))
            break;
    }
    pthread_mutex_unlock(&mailbox->lock);
    return job != NULL;
}
