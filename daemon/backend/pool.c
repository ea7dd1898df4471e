// A fork-join pool with work stealing. A job, which is one list of passes, has a slot for each thread. Each
// pass is cut into the same share for each slot, so a thread meets the same data pass after pass. A share is
// claimed in chunks: first by its own thread, and then by any that has run out of work. A pass ends when
// every chunk is finished, whoever did it.
//
// A cache line can take 300 ns between cores. So a slot's counter of claims stays in its own thread's cache
// unless another thread steals. Finished chunks are counted for each row of ROW_SLOTS slots, so that few
// threads write each counter, and a barrier has few counters to read.
#include "daemon/backend/pool.h"

#include "daemon/backend/governor.h"
#include "daemon/backend/processor.h"
#include "daemon/clock.h"
#include "proto/limits.h"

#include <assert.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SHARE_NS = 2000,       // less work than this is not worth a barrier
    CHUNK_NS = 20000,      // the grain at which threads even out their load
    MAX_CHUNKS = 16,       // in one share
    SHARED_JOB_NS = 20000, // a shorter job would be over before a worker woke
    ROW_SLOTS = 8,
    SPINS_TO_STEAL = 50,   // leaves a running thread time to claim its own share
    SPINS_IN_JOB = 1500,   // before yielding; by then the awaited thread is probably not on a core
    SPINS_WHEN_IDLE = 200, // likewise
    YIELDS_TO_SLEEP = 300, // bridges the gaps between one step's jobs
};

_Static_assert(MAX_THREADS % ROW_SLOTS == 0, "the rows are whole");

// Counts chunks through the whole job. It has two cache lines to itself, since processors fetch them in
// pairs.
struct chunk_counter {
    _Alignas(128) atomic_uint count;
};

struct job {
    cpu_kernel *const *kernels;
    const struct pass *passes;
    uint32_t pass_count;
    int slot_count;
    struct worker *workers[MAX_THREADS]; // by slot; the caller has the first
    struct chunk_counter claimed[MAX_THREADS], finished[MAX_THREADS / ROW_SLOTS];
};

// One thread's view of a job.
struct participant {
    struct job *job;
    int slot;
    bool has_stolen; // in the last stage, and so does not wait before it tries again
    // The counters' values once this stage is done.
    uint32_t slot_ends[MAX_THREADS], row_ends[MAX_THREADS / ROW_SLOTS];
};

// What is done between two barriers: one pass, a family of tiles, or passes each too small to share.
struct stage {
    const struct pass *passes;
    uint32_t pass_count;
    int slots;
    uint32_t chunks; // for each slot
    float ns;
};

enum worker_state { IDLE, RESERVED, OFFERED, WORKING, DONE, STOPPING };

struct worker {
    _Alignas(64) atomic_uint state; // also the futex that it sleeps on
    atomic_bool asleep;
    struct job *job;
    int slot;
    uint64_t lost_ns; // in its last job
    struct pool *pool;
    pthread_t thread;
};

struct pool {
    int threads, worker_count;
    atomic_int users;
    struct governor governor;
    _Alignas(64) atomic_int busy; // callers and acquired workers
    struct worker workers[MAX_THREADS - 1];
};

// The difference between the two clocks grows while a thread is kept off its processor.
struct stopwatch {
    uint64_t wall_ns, thread_ns;
};

static struct stopwatch stopwatch_start(void) {
    return (struct stopwatch){clock_now_ns(), clock_thread_ns()};
}

static uint64_t stopwatch_lost_ns(struct stopwatch start) {
    const uint64_t thread_ns = clock_thread_ns() - start.thread_ns, wall_ns = clock_now_ns() - start.wall_ns;
    return wall_ns - MIN(wall_ns, thread_ns);
}

static void relax(unsigned spins, unsigned spins_to_yield) {
    if (spins < spins_to_yield)
        spin_once();
    else
        sched_yield();
}

static int slots_for(float ns, int available) {
    const float worth = ns / SHARE_NS;
    return worth < 2 ? 1 : worth < (float)available ? (int)worth : available;
}

// The passes from `first` on that need no barrier between them: those of one family of tiles, or else a
// single pass. stage_at() also merges such stages where they are too small to share.
static struct stage unmerged_stage_at(const struct job *job, uint32_t first, int available) {
    const struct pass *pass = job->passes + first;
    struct stage stage = {pass, 1, .ns = range_ns(pass->range)};
    for (; pass->tiles.family && first + stage.pass_count < job->pass_count &&
           pass[stage.pass_count].tiles.family == pass->tiles.family;
         stage.pass_count++)
        stage.ns += range_ns(pass[stage.pass_count].range);
    const int tiles = (int)pass->tiles.count;
    // Each tile stays with one core, however little there is to do: moving it would cost more than a barrier.
    stage.slots = !tiles ? slots_for(stage.ns, available) : tiles < available ? tiles : available;
    const float chunks = 1 + stage.ns / (float)(stage.slots * CHUNK_NS);
    stage.chunks = tiles                 ? (uint32_t)((tiles + stage.slots - 1) / stage.slots)
                   : stage.slots == 1    ? 1
                   : chunks < MAX_CHUNKS ? (uint32_t)chunks
                                         : MAX_CHUNKS;
    return stage;
}

static struct stage stage_at(const struct job *job, uint32_t first) {
    struct stage stage = unmerged_stage_at(job, first, job->slot_count);
    while (stage.slots == 1 && stage.chunks == 1 && first + stage.pass_count < job->pass_count) {
        const struct stage next = unmerged_stage_at(job, first + stage.pass_count, job->slot_count);
        if (next.slots > 1 || next.chunks > 1)
            break;
        stage.pass_count += next.pass_count;
    }
    return stage;
}

static void run_tile(const struct job *job, const struct stage *stage, int64_t tile) {
    for (const struct pass *pass = stage->passes; pass < stage->passes + stage->pass_count; pass++) {
        const uint32_t origin = pass->tiles.bounds[0],
                       *bounds = pass->tiles.bounds + tile * pass->tiles.stride;
        if (bounds[1] > bounds[0])
            job->kernels[pass->kernel](pass, (bounds[0] - origin) / MAX_LANES,
                                       (bounds[1] - origin) / MAX_LANES);
    }
}

// A list's length is read only here, while its stage is under way: a later pass may change it.
static void run_blocks(cpu_kernel *const *kernels, const struct pass *pass, int64_t piece, int64_t pieces) {
    const bool is_cut_short = pass->count && *pass->count < (uint32_t)pass->range.x;
    const int64_t blocks = is_cut_short ? whole_blocks(*pass->count) / MAX_LANES : range_blocks(pass->range);
    if (pieces > 1)
        kernels[pass->kernel](pass, blocks * piece / pieces, blocks * (piece + 1) / pieces);
    else if (blocks > 0)
        kernels[pass->kernel](pass, 0, blocks);
}

static void run_piece(const struct job *job, const struct stage *stage, int64_t piece, int64_t pieces) {
    const int64_t tiles = stage->passes->tiles.count;
    if (tiles > 0)
        for (int64_t tile = tiles * piece / pieces; tile < tiles * (piece + 1) / pieces; tile++)
            run_tile(job, stage, tile);
    else
        for (uint32_t k = 0; k < stage->pass_count; k++)
            run_blocks(job->kernels, stage->passes + k, piece, pieces);
}

// Does the chunks of one slot's share that nobody has claimed. False if there were none.
static bool drain_slot(const struct participant *participant, const struct stage *stage, int slot) {
    struct job *job = participant->job;
    atomic_uint *claimed = &job->claimed[slot].count;
    const int64_t pieces = (int64_t)stage->slots * stage->chunks;
    const uint32_t end = participant->slot_ends[slot];
    uint32_t done = 0;
    for (uint32_t next = atomic_load_explicit(claimed, memory_order_relaxed); next < end;) {
        if (!atomic_compare_exchange_weak(claimed, &next, next + 1))
            continue;
        run_piece(job, stage, (int64_t)(slot + 1) * stage->chunks - (end - next), pieces);
        next++;
        done++;
    }
    if (done > 0)
        atomic_fetch_add_explicit(&job->finished[slot / ROW_SLOTS].count, done, memory_order_release);
    return done > 0;
}

static bool is_finished(const struct participant *participant, const struct stage *stage) {
    for (int row = 0; row * ROW_SLOTS < stage->slots; row++)
        if (atomic_load_explicit(&participant->job->finished[row].count, memory_order_acquire) <
            participant->row_ends[row])
            return false;
    return true;
}

// Each thread begins with its neighbour, so that they do not all fall on one slot.
static bool steal(const struct participant *participant, const struct stage *stage) {
    bool has_stolen = false;
    for (int turn = 1; turn <= stage->slots && !is_finished(participant, stage); turn++)
        has_stolen |= drain_slot(participant, stage, (participant->slot + turn) % stage->slots);
    return has_stolen;
}

static void finish_stage(struct participant *participant, const struct stage *stage) {
    for (int slot = 0; slot < stage->slots; slot++) {
        participant->slot_ends[slot] += stage->chunks;
        participant->row_ends[slot / ROW_SLOTS] += stage->chunks;
    }
    const bool has_share = participant->slot < stage->slots;
    if (has_share)
        drain_slot(participant, stage, participant->slot);
    const unsigned patience = has_share && participant->has_stolen ? 0 : SPINS_TO_STEAL;
    for (unsigned spins = 0; !is_finished(participant, stage); spins++) {
        if (spins == patience)
            participant->has_stolen = steal(participant, stage);
        else
            relax(spins, SPINS_IN_JOB);
    }
}

static void wake(struct worker *worker) {
    if (atomic_load(&worker->asleep))
        syscall(SYS_futex, &worker->state, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

// Each thread wakes two more. A worker leaves as soon as another world needs its core.
static void take_part(struct pool *pool, struct job *job, int slot) {
    for (int other = 2 * slot + 1; other <= 2 * slot + 2 && other < job->slot_count; other++)
        wake(job->workers[other]);
    struct participant participant = {.job = job, .slot = slot};
    for (uint32_t next = 0; next < job->pass_count;) {
        if (slot > 0 && atomic_load_explicit(&pool->busy, memory_order_relaxed) > pool->threads)
            return;
        const struct stage stage = stage_at(job, next);
        finish_stage(&participant, &stage);
        next += stage.pass_count;
    }
}

static bool change_state(struct worker *worker, unsigned from, unsigned to) {
    return atomic_load_explicit(&worker->state, memory_order_relaxed) == from &&
           atomic_compare_exchange_strong(&worker->state, &from, to);
}

static void sleep_until_told(struct worker *worker) {
    atomic_store(&worker->asleep, true);
    const unsigned state = atomic_load(&worker->state);
    if (state != OFFERED && state != STOPPING)
        syscall(SYS_futex, &worker->state, FUTEX_WAIT_PRIVATE, state, NULL, NULL, 0);
    atomic_store(&worker->asleep, false);
}

static void *work(void *argument) {
    struct worker *worker = argument;
    set_float_mode(float_mode() | FLUSH_DENORMALS);
    for (unsigned spins = 0; atomic_load(&worker->state) != STOPPING; spins++) {
        if (change_state(worker, OFFERED, WORKING)) {
            const struct stopwatch start = stopwatch_start();
            take_part(worker->pool, worker->job, worker->slot);
            worker->lost_ns = stopwatch_lost_ns(start);
            atomic_fetch_sub(&worker->pool->busy, 1);
            atomic_store(&worker->state, DONE);
            spins = 0;
        } else if (spins < SPINS_WHEN_IDLE + YIELDS_TO_SLEEP) {
            relax(spins, SPINS_WHEN_IDLE);
        } else {
            sleep_until_told(worker);
            spins = 0;
        }
    }
    return NULL;
}

// The most slots that any stage can use.
static int slots_wanted(const struct job *job, int available) {
    float shared_ns = 0;
    int most = 1;
    for (uint32_t next = 0; next < job->pass_count;) {
        const struct stage stage = unmerged_stage_at(job, next, available);
        shared_ns += stage.slots > 1 ? stage.ns : 0;
        most = stage.slots > most ? stage.slots : most;
        next += stage.pass_count;
    }
    return shared_ns < SHARED_JOB_NS ? 1 : most;
}

// Offers the job to idle workers, as many as it can use and cores are free. The last slots are offered first,
// so that a worker that wakes others finds their offers made.
static void acquire_workers(struct pool *pool, struct job *job) {
    const int allowed = governor_threads(&pool->governor, clock_now_ns()),
              wanted = slots_wanted(job, allowed);
    job->slot_count = 1;
    for (int k = 0; k < pool->worker_count && job->slot_count < wanted; k++) {
        if (atomic_load(&pool->busy) >= allowed)
            break;
        if (change_state(&pool->workers[k], IDLE, RESERVED)) {
            atomic_fetch_add(&pool->busy, 1);
            job->workers[job->slot_count++] = &pool->workers[k];
        }
    }
    for (int slot = 0; slot < job->slot_count; slot++) {
        atomic_init(&job->claimed[slot].count, 0);
        atomic_init(&job->finished[slot / ROW_SLOTS].count, 0);
    }
    for (int slot = job->slot_count - 1; slot > 0; slot--) {
        job->workers[slot]->job = job;
        job->workers[slot]->slot = slot;
        atomic_store(&job->workers[slot]->state, OFFERED);
    }
}

// Takes back an offer that was never taken up, or waits until the worker has let go of the job. Returns the
// time that the worker lost in it.
static uint64_t release_worker(struct pool *pool, struct worker *worker) {
    if (change_state(worker, OFFERED, IDLE)) {
        atomic_fetch_sub(&pool->busy, 1);
        return 0;
    }
    for (unsigned spins = 0; atomic_load(&worker->state) != DONE; spins++)
        relax(spins, SPINS_WHEN_IDLE);
    const uint64_t lost_ns = worker->lost_ns;
    atomic_store(&worker->state, IDLE);
    return lost_ns;
}

static void lead(struct pool *pool, struct job *job) {
    const struct stopwatch start = stopwatch_start();
    take_part(pool, job, 0);
    uint64_t lost_ns = 0;
    for (int slot = 1; slot < job->slot_count; slot++) {
        const uint64_t workers_ns = release_worker(pool, job->workers[slot]);
        lost_ns = MAX(lost_ns, workers_ns);
    }
    const uint64_t own_ns = stopwatch_lost_ns(start), now_ns = clock_now_ns();
    governor_note(&pool->governor, job->slot_count, now_ns - start.wall_ns, MAX(lost_ns, own_ns), now_ns);
}

static _Thread_local bool has_claimed_core;

bool pool_claim_core(struct pool *pool, bool claims) {
    const bool had_claimed = has_claimed_core;
    if (claims != had_claimed)
        atomic_fetch_add(&pool->busy, claims ? 1 : -1);
    has_claimed_core = claims;
    return had_claimed;
}

void pool_run(struct pool *pool, cpu_kernel *const *kernels, const struct pass *passes, uint32_t count) {
    struct job job;
    job.kernels = kernels;
    job.passes = passes;
    job.pass_count = count;
    const uint64_t mode = float_mode();
    set_float_mode(mode | FLUSH_DENORMALS);
    const bool had_claimed = pool_claim_core(pool, true);
    acquire_workers(pool, &job);
    if (job.slot_count > 1)
        lead(pool, &job);
    else
        take_part(pool, &job, 0);

    pool_claim_core(pool, had_claimed);
    set_float_mode(mode);
}

void pool_count_user(struct pool *pool, bool joins) {
    atomic_fetch_add(&pool->users, joins ? 1 : -1);
}

int pool_fair_share(const struct pool *pool, int least) {
    const int users = atomic_load(&pool->users);
    return MIN(pool->threads, MAX(least, pool->threads / MAX(1, users)));
}

bool pool_has_spare_thread(const struct pool *pool) {
    return atomic_load_explicit(&pool->busy, memory_order_relaxed) + !has_claimed_core < pool->threads;
}

bool pool_may_share(const struct pass *pass) {
    return pass->tiles.count > 1 || range_ns(pass->range) >= 2 * SHARE_NS;
}

void pool_run_alone(cpu_kernel *const *kernels, const struct pass *pass) {
    const uint64_t mode = float_mode();
    set_float_mode(mode | FLUSH_DENORMALS);
    run_blocks(kernels, pass, 0, 1);
    set_float_mode(mode);
}

struct pool *pool_create(int threads) {
    assert(threads >= 1 && threads <= MAX_THREADS);
    struct pool *pool = aligned_alloc(_Alignof(struct pool), sizeof *pool);
    if (!pool)
        return NULL;
    *pool = (struct pool){.threads = threads};
    governor_init(&pool->governor, threads);
    for (; pool->worker_count < threads - 1; pool->worker_count++) {
        struct worker *worker = &pool->workers[pool->worker_count];
        worker->pool = pool;
        if (pthread_create(&worker->thread, NULL, work, worker) != 0) {
            pool_destroy(pool);
            return NULL;
        }
        pthread_setname_np(worker->thread, "simd-worker");
    }
    return pool;
}

void pool_destroy(struct pool *pool) {
    for (int k = 0; pool && k < pool->worker_count; k++) {
        atomic_store(&pool->workers[k].state, STOPPING);
        wake(&pool->workers[k]);
        pthread_join(pool->workers[k].thread, NULL);
    }
    free(pool);
}
