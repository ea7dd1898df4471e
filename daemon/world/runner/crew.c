#include "daemon/world/runner/crew.h"

#include "daemon/list.h"

#include <errno.h>
#include <pthread.h>
#include <time.h>

enum { IDLE_SECONDS = 2 }; // after which a thread ends, unless it is the last idle one

TAILQ_HEAD(task_list, task);

struct gate {
    struct crew *crew;
    struct task_list waiting;
    uint32_t width, passed; // the second counts tasks that are ready or working
    bool overtakes, is_released;
};

// One lock guards all of it, with its gates and the states of its tasks.
struct crew {
    pthread_mutex_t lock;
    pthread_cond_t has_work, has_no_threads;
    struct task_list ready; // for any thread. The `gate` of each is that which it has passed.
    uint32_t ready_count, thread_count, idle_count;
    bool is_closing;
};

static _Thread_local struct gate *passed_gate; // by the task that this thread is working on

static void *serve(void *argument);

// A new thread counts as idle until it has taken a task.
static bool start_threads(struct crew *crew, uint32_t wanted) {
    for (pthread_t thread; crew->idle_count < wanted; crew->idle_count++, crew->thread_count++) {
        if ((errno = pthread_create(&thread, NULL, serve, crew)) != 0)
            return false;
        pthread_detach(thread);
    }
    return true;
}

static void make_ready(struct crew *crew, struct task *task) {
    task->state = TASK_READY;
    TAILQ_INSERT_TAIL(&crew->ready, task, link);
    start_threads(crew, ++crew->ready_count);
    pthread_cond_signal(&crew->has_work);
}

// A task leaves the gate. Returns the one that takes its place, or NULL.
static struct task *pass_on(struct gate *gate) {
    struct task *next = TAILQ_FIRST(&gate->waiting);
    if (next)
        TAILQ_REMOVE(&gate->waiting, next, link);
    else if (--gate->passed == 0 && gate->is_released)
        free(gate);
    return next;
}

// Returns the task that follows through the same gate, or NULL.
static struct task *work_on(struct crew *crew, struct task *task) {
    passed_gate = task->gate;
    for (bool lives = true, is_called = true; lives && is_called;) {
        task->state = TASK_WORKING;
        pthread_mutex_unlock(&crew->lock);
        lives = task->work(task);
        pthread_mutex_lock(&crew->lock);
        if (lives && !(is_called = task->state == TASK_CALLED_AGAIN))
            task->state = TASK_IDLE;
    }
    return passed_gate ? pass_on(passed_gate) : NULL;
}

// False if the thread is to end.
static bool await_work(struct crew *crew) {
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += IDLE_SECONDS;
    while (crew->ready_count == 0 && !crew->is_closing)
        if (crew->idle_count == 1)
            pthread_cond_wait(&crew->has_work, &crew->lock);
        else if (pthread_cond_clockwait(&crew->has_work, &crew->lock, CLOCK_MONOTONIC, &deadline) ==
                     ETIMEDOUT &&
                 crew->idle_count > 1)
            break;
    return crew->ready_count > 0;
}

static void *serve(void *argument) {
    struct crew *crew = argument;
    pthread_setname_np(pthread_self(), "simd-world");
    pthread_mutex_lock(&crew->lock);
    while (await_work(crew)) {
        struct task *task = TAILQ_FIRST(&crew->ready);
        TAILQ_REMOVE(&crew->ready, task, link);
        crew->ready_count--;
        crew->idle_count--;
        while (task)
            task = work_on(crew, task);
        crew->idle_count++;
    }
    crew->idle_count--;
    if (--crew->thread_count == 0)
        pthread_cond_signal(&crew->has_no_threads);
    pthread_mutex_unlock(&crew->lock);
    return NULL;
}

struct crew *crew_create(void) {
    struct crew *crew;
    if (!NEW(crew, 1))
        return NULL;
    *crew = (struct crew){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER,
                          .is_closing = false};
    TAILQ_INIT(&crew->ready);
    return crew;
}

void crew_destroy(struct crew *crew) {
    if (!crew)
        return;
    pthread_mutex_lock(&crew->lock);
    crew->is_closing = true;
    pthread_cond_broadcast(&crew->has_work);
    while (crew->thread_count > 0)
        pthread_cond_wait(&crew->has_no_threads, &crew->lock);
    pthread_mutex_unlock(&crew->lock);
    free(crew);
}

void crew_call(struct crew *crew, struct task *task, struct gate *gate) {
    pthread_mutex_lock(&crew->lock);
    if (task->state == TASK_WAITING && (!gate || gate->overtakes)) {
        TAILQ_REMOVE(&task->gate->waiting, task, link);
        task->state = TASK_IDLE;
    }
    if (task->state == TASK_WORKING) {
        task->state = TASK_CALLED_AGAIN;
    } else if (task->state == TASK_IDLE && (task->gate = gate) && gate->passed == gate->width) {
        task->state = TASK_WAITING;
        TAILQ_INSERT_TAIL(&gate->waiting, task, link);
    } else if (task->state == TASK_IDLE) {
        if (gate)
            gate->passed++;
        make_ready(crew, task);
    }
    pthread_mutex_unlock(&crew->lock);
}

bool crew_muster(struct crew *crew) {
    pthread_mutex_lock(&crew->lock);
    const bool has_enough = start_threads(crew, crew->ready_count + (crew->ready_count == 0));
    pthread_mutex_unlock(&crew->lock);
    return has_enough;
}

void crew_leave_other_gates(const struct gate *gate) {
    if (!passed_gate || passed_gate == gate)
        return;
    struct crew *crew = passed_gate->crew;
    pthread_mutex_lock(&crew->lock);
    struct task *next = pass_on(passed_gate);
    passed_gate = NULL;
    if (next)
        make_ready(crew, next);
    pthread_mutex_unlock(&crew->lock);
}

struct gate *gate_create(struct crew *crew, uint32_t width, bool overtakes) {
    struct gate *gate;
    if (!NEW(gate, 1))
        return NULL;
    *gate = (struct gate){crew, .width = width, .overtakes = overtakes};
    TAILQ_INIT(&gate->waiting);
    return gate;
}

void gate_release(struct gate *gate) {
    if (!gate)
        return;
    struct crew *crew = gate->crew;
    pthread_mutex_lock(&crew->lock);
    gate->is_released = true;
    if (gate->passed == 0)
        free(gate);
    pthread_mutex_unlock(&crew->lock);
}
