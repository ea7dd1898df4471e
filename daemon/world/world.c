#include "daemon/world/world.h"

#include "daemon/log.h"
#include "daemon/scene/resolve.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

// What a world costs before anything is in it: its device's queue and its status copies.
enum { EMPTY_WORLD_BYTES = 128 << 10 };

// A share on top of the solvers' own estimates, for writing a checkpoint and for the gaps in the heap.
enum { SPARE_SHARE = 8 };

static struct scene *scene_of(const struct world *world) {
    return &world->history->draft->scene;
}

// What the world would hold with this draft and a segment with room for `frame_bytes`.
static size_t bytes_needed(const struct world *world, const struct draft *draft, size_t footprint,
                           size_t frame_bytes) {
    return EMPTY_WORLD_BYTES + world->created->bytes + draft->tree->bytes + ramps_bytes(&draft->ramps) +
           animation_bytes(&draft->animation) + world->history->schedule.sent_bytes +
           world->history->journal.entries.buffer.size + footprint + footprint / SPARE_SHARE +
           segment_size_for(world->publisher.segment, frame_bytes);
}

static bool hold(struct world *world, size_t bytes, struct error *error) {
    if (!budget_resize(&world->resources->budget, &world->held_bytes, bytes, error))
        return false;
    world->peak_bytes = MAX(world->peak_bytes, bytes);
    return true;
}

// Holds room under the memory limit for `draft` and its frames.
static bool hold_room(struct world *world, const struct draft *draft, size_t footprint, struct error *error) {
    return publisher_plan(&world->publisher, &world->history->solvers, &draft->scene, error) &&
           hold(world, bytes_needed(world, draft, footprint, world->publisher.room_bytes), error);
}

// Takes that room, in the cameras and in the segment. Neither gives it back.
static bool take_room(struct world *world, const struct draft *draft, struct error *error) {
    return cameras_reserve(&world->history->solvers.cameras, &draft->scene, error) &&
           publisher_reserve(&world->publisher, world->resources->group_reads, error);
}

// Both, for solvers that have grown, or are about to.
static bool make_room_for_growth(struct world *world, struct error *error) {
    struct history *history = world->history;
    const size_t footprint = solvers_footprint(&history->solvers, scene_of(world)).held;
    if (!hold_room(world, history->draft, footprint, error) || !take_room(world, history->draft, error))
        return false;
    history->footprint = footprint;
    return true;
}

// What a change replaces stays until it has succeeded, and needs room meanwhile. If a reset finds none, it
// gives up the history that it is `retiring` beforehand, so that a world which fits can always be reset.
static bool hold_both(struct world *world, size_t bytes, size_t replaced_bytes, struct history *retiring,
                      struct error *error) {
    if (bytes > world->held_bytes && !hold(world, bytes, error))
        return false;
    if (world->is_committed)
        return true;
    const size_t peak = bytes + (retiring ? retiring->footprint : replaced_bytes);
    if (budget_resize_passing(&world->resources->budget, &world->passing_bytes,
                              peak - MIN(peak, world->held_bytes), error))
        return true;
    if (retiring) {
        solvers_destroy(&retiring->solvers);
        retiring->is_abandoned = true;
    }
    return retiring != NULL;
}

static void let_pass(struct world *world) {
    budget_resize_passing(&world->resources->budget, &world->passing_bytes, 0, NULL);
}

// Finds whether the world can move to `next`. The solvers are left prepared only if it can.
static bool try_draft(struct world *world, const struct draft *next, struct footprint footprint,
                      struct history *retiring, struct error *error) {
    struct solvers *solvers = &world->history->solvers;
    if (!hold_both(world, bytes_needed(world, next, footprint.held, 0), footprint.replaced, retiring, error))
        return false;
    if (!world->device && !(world->device = backends_open(world->resources->backends, &next->scene, error)))
        return false;
    if (!world->history->draft && !solvers_create(solvers, world->device, error))
        return false;
    if (!solvers_prepare(solvers, &next->scene, error))
        return false;
    if (hold_room(world, next, footprint.held, error))
        return true;
    solvers_abandon(solvers);
    return false;
}

// Does all that can fail in that move.
static bool prepare(struct world *world, const struct draft *next, struct footprint footprint,
                    struct history *retiring, struct error *error) {
    if (!try_draft(world, next, footprint, retiring, error))
        return false;
    if (take_room(world, next, error))
        return true;
    solvers_abandon(&world->history->solvers);
    return false;
}

// The one place where a scene changes: the first scene is a patch to nothing. A refusal changes nothing.
static bool apply(struct world *world, struct value *patch, double ramp_steps, bool teleport,
                  struct history *retiring, struct error *error) {
    struct history *history = world->history;
    struct draft *previous = history->draft,
                 *next = draft_create(previous, patch, history->step, ramp_steps, teleport, error);
    if (!next)
        return false;
    const struct value *timeline = value_get(next->tree, "timeline");
    const bool has_new_timeline = timeline != value_get(previous ? previous->tree : NULL, "timeline");
    const struct footprint footprint = solvers_footprint(&history->solvers, &next->scene);
    const size_t held_bytes = world->held_bytes;
    if (!schedule_reserve(&history->schedule, has_new_timeline && timeline ? timeline->count : 0, error) ||
        !prepare(world, next, footprint, retiring, error)) {
        hold(world, held_bytes, NULL);
        draft_destroy(next);
        return false;
    }
    solvers_commit(&history->solvers, previous ? &previous->scene : NULL, &next->scene, teleport);
    if (has_new_timeline)
        schedule_set_timeline(&history->schedule, timeline, next->scene.rate, history->step);
    const bool has_set_state = draft_forget_states(next);
    world->publisher.breaks_motion |= teleport || has_set_state || !previous;
    world->has_unseen_state |= has_set_state;
    history->draft = next;
    history->footprint = footprint.held;
    draft_destroy(previous);
    return true;
}

static void add_to_journal(struct world *world, const struct value *entry) {
    struct journal *journal = &world->history->journal;
    const size_t old_bytes = journal->entries.buffer.size;
    journal_add(journal, entry, world->history->step, budget_room(&world->resources->budget));
    hold(world, world->held_bytes + journal->entries.buffer.size - old_bytes, NULL);
}

static bool apply_entry(struct world *world, const struct value *entry, struct error *error) {
    world_settle(world);
    const bool is_applied = world_check(world, error) &&
                            apply(world, value_get(entry, "patch"),
                                  schedule_ramp_steps(entry, world->history->step, scene_of(world)->rate),
                                  value_get_number(entry, "teleport") != 0, NULL, error);
    let_pass(world);
    if (is_applied && scene_of(world)->journal)
        add_to_journal(world, entry);
    return is_applied;
}

void world_fault(struct world *world, const struct error *cause) {
    struct history *history = world->history;
    if (history->is_faulted)
        return;
    history->is_faulted = true;
    error_set(&history->fault, ERROR_FAULTED, "faulted after step %" PRIu64 ": %s", history->step,
              cause->message);
    error_set_path(&history->fault, "%s", cause->path);
    log_line("world \"%s\" %s", scene_of(world)->name, history->fault.message);
}

void world_settle(struct world *world) {
    struct error error;
    if (!publisher_finish(&world->publisher, world->device, &error))
        world_fault(world, &error);
}

// Room for the frame has been made beforehand, so no shortage can stop it.
static void publish(struct world *world, uint64_t due_ns) {
    struct history *history = world->history;
    struct error error;
    if (!publisher_plan(&world->publisher, &history->solvers, scene_of(world), &error) ||
        !publisher_reserve(&world->publisher, world->resources->group_reads, &error)) {
        world_fault(world, &error);
        return;
    }
    hold(world, bytes_needed(world, history->draft, history->footprint, 0), NULL);
    publisher_write(&world->publisher, &history->solvers, scene_of(world), world->device, history->step,
                    due_ns);
    world->has_unseen_state = false;
    if (world->device->type->is_host)
        world_settle(world);
}

void world_republish(struct world *world, uint64_t now_ns) {
    world_settle(world);
    publish(world, now_ns);
    world_settle(world);
}

bool world_prepare_reset(struct world *world, struct error *error) {
    struct draft *draft = draft_create(NULL, world->created, 0, 0, false, error);
    if (!draft)
        return false;
    const size_t bytes =
        bytes_needed(world, draft, solvers_footprint(&(struct solvers){0}, &draft->scene).held, 0);
    draft_destroy(draft);
    return hold(world, MAX(bytes, world->held_bytes), error);
}

// The new history is built beside the old, which it replaces only if that succeeds.
bool world_reset(struct world *world, uint64_t now_ns, struct error *error) {
    if (world->is_mid_step)
        return world_prepare_reset(world, error) &&
               FAIL(error, ERROR_LIMIT, "there was no memory for a reset");
    world_settle(world);
    struct history *old = world->history;
    if (!(world->history = history_create(error)) || !apply(world, world->created, 0, false, old, error)) {
        history_destroy(world->history);
        let_pass(world);
        world->history = old;
        if (old && old->is_abandoned)
            world_fault(world, error);
        return false;
    }
    scene_of(world)->paused |= old && old->draft->scene.paused;
    history_destroy(old);
    let_pass(world);
    world->resets++;
    history_note_troubles(world->history);
    publish(world, now_ns);
    world_settle(world);
    return world_check(world, error);
}

static bool check_timeline(const struct world *world, struct error *error) {
    const struct value *timeline = value_get(world->created, "timeline");
    for (uint32_t k = 0; timeline && k < timeline->count; k++) {
        if (!resolve_check_later(scene_of(world), value_get(timeline->members[k].value, "patch"), error)) {
            const struct error cause = *error;
            return AT_KEY(error, "timeline.%u.patch.%s", k, cause.path);
        }
    }
    return true;
}

static struct world *allocate(struct resources *resources, struct value *created, struct error *error) {
    struct world *world = malloc(sizeof *world);
    if (world || FAIL_OUT_OF_MEMORY(error))
        *world = (struct world){.resources = resources, .created = value_retain(created)};
    return world;
}

struct world *world_create(struct resources *resources, struct value *scene, uint64_t now_ns,
                           struct error *error) {
    struct world *world = allocate(resources, scene, error);
    if (world && world_reset(world, now_ns, error) && check_timeline(world, error))
        return world;
    world_destroy(world);
    return NULL;
}

static bool fill_from(struct world *world, struct archive *archive, uint64_t now_ns, struct error *error) {
    struct history *history = world->history;
    const struct scene *scene = scene_of(world);
    history->footprint = solvers_footprint(&history->solvers, scene).held;
    if (!hold(world, bytes_needed(world, history->draft, history->footprint, 0), error) ||
        !(world->device = backends_open(world->resources->backends, scene, error)) ||
        !solvers_create(&history->solvers, world->device, error) ||
        !solvers_load(&history->solvers, scene, archive, error) || !make_room_for_growth(world, error))
        return false;
    publish(world, now_ns);
    world_settle(world);
    return world_check(world, error);
}

struct world *world_load(struct resources *resources, struct value *created, struct history *history,
                         struct archive *archive, uint64_t now_ns, struct error *error) {
    struct world *world = allocate(resources, created, error);
    if (!world) {
        history_destroy(history);
        return NULL;
    }
    world->history = history;
    if (fill_from(world, archive, now_ns, error))
        return world;
    world_destroy(world);
    return NULL;
}

void world_destroy(struct world *world) {
    if (!world)
        return;
    world_settle(world);
    history_destroy(world->history);
    device_close(world->device);
    publisher_release(&world->publisher);
    hold(world, 0, NULL);
    value_release(world->created);
    free(world);
}

static bool postpone(struct world *world, struct value *entry, uint64_t step, struct error *error) {
    struct schedule *schedule = &world->history->schedule;
    if (schedule->count >= MAX_TIMED_PATCHES)
        return FAIL(error, ERROR_LIMIT, "at most %d timed patches may wait in a world", MAX_TIMED_PATCHES);
    if (!resolve_check_later(scene_of(world), value_get(entry, "patch"), error))
        return false;
    if (!schedule_reserve(schedule, 1, error) || !hold(world, world->held_bytes + entry->bytes, error))
        return false;
    schedule_add(schedule, entry, step, -1);
    return true;
}

// The first patch in the middle of a step can still be checked against the scene that it will meet.
static bool try_past_step(const struct world *world, const struct value *entry, struct error *error) {
    const struct history *history = world->history;
    if (history->patch_floor > history->step)
        return true;
    struct draft *trial =
        draft_create(history->draft, value_get(entry, "patch"), history->step + 1, 0, false, error);
    const bool is_sound = trial != NULL;
    draft_destroy(trial);
    return is_sound;
}

static bool postpone_past_step(struct world *world, struct value *entry, struct error *error) {
    struct history *history = world->history;
    if (!try_past_step(world, entry, error))
        return false;
    if (!postpone(world, entry, history->step + 1, error))
        return false;
    history->patch_floor = history->step + 1;
    return true;
}

uint64_t world_step_of(const struct world *world, const struct value *entry) {
    return MAX(schedule_step_of(entry, scene_of(world)->rate),
               MAX(world->history->step + world->is_mid_step, world->history->patch_floor));
}

bool world_update(struct world *world, struct value *entry, uint64_t *first_step, struct error *error) {
    if (!world_check(world, error))
        return false;
    const uint64_t step = world_step_of(world, entry);
    *first_step = step + 1;
    if (world->is_mid_step && schedule_step_of(entry, scene_of(world)->rate) < step)
        return postpone_past_step(world, entry, error);
    if (step > world->history->step)
        return postpone(world, entry, step, error);
    world_apply_due(world);
    return apply_entry(world, entry, error);
}

static bool try_now(struct world *world, const struct value *entry, struct growth *growth,
                    struct error *error) {
    struct history *history = world->history;
    struct draft *trial = draft_create(history->draft, value_get(entry, "patch"), history->step,
                                       schedule_ramp_steps(entry, history->step, scene_of(world)->rate),
                                       value_get_number(entry, "teleport") != 0, error);
    const size_t held_bytes = world->held_bytes;
    const bool is_sound =
        trial && try_draft(world, trial, solvers_footprint(&history->solvers, &trial->scene), NULL, error);
    if (is_sound)
        solvers_abandon(&history->solvers);
    const struct segment *segment = world->publisher.segment;
    *growth = (struct growth){world->held_bytes - MIN(held_bytes, world->held_bytes),
                              segment_size_for(segment, world->publisher.room_bytes) -
                                  segment_size_for(segment, 0)};
    hold(world, held_bytes, NULL);
    let_pass(world);
    draft_destroy(trial);
    return is_sound;
}

bool world_try_update(struct world *world, const struct value *entry, struct growth *growth,
                      struct error *error) {
    *growth = (struct growth){0};
    if (!world_check(world, error))
        return false;
    if (!entry)
        return true;
    if (world_step_of(world, entry) > world->history->step)
        return try_past_step(world, entry, error);
    world_apply_due(world);
    return world_check(world, error) && try_now(world, entry, growth, error);
}

void world_apply_due(struct world *world) {
    struct history *history = world->history;
    const bool was_committed = world->is_committed;
    world->is_committed = true;
    struct timed_patch due;
    while (!history->is_faulted && schedule_take(&history->schedule, history->step, &due)) {
        struct error error;
        if (!apply_entry(world, due.entry, &error)) {
            history_note_skip(history, &due, &error);
            world->has_met_limit |= error.code == ERROR_LIMIT;
        }
        value_release(due.entry);
    }
    world->is_committed = was_committed;
}

static bool extend_allowance(void *context) {
    struct world *world = context;
    world_settle(world);
    const bool is_extended = make_room_for_growth(world, &(struct error){0});
    world->has_met_limit |= !is_extended;
    return is_extended;
}

void world_step(struct world *world, uint64_t due_ns, struct yield yield) {
    struct history *history = world->history;
    world_apply_due(world);
    if (history->is_faulted)
        return;
    ramps_advance(&history->draft->ramps, history->step + 1);
    world->publisher.breaks_motion |= animation_advance(&history->draft->animation, &history->draft->scene);
    struct error error;
    world->is_mid_step = true;
    device_begin_yielding(world->device, yield);
    const bool stepped = solvers_step(&history->solvers, scene_of(world), history->step,
                                      (struct allowance){extend_allowance, world}, &error);
    history->is_abandoned = !device_end_yielding(world->device);
    world->is_mid_step = false;
    world_settle(world);
    if (history->is_abandoned)
        return;
    if (!stepped)
        world_fault(world, &error);
    if (history->is_faulted)
        return;
    history->step++;
    history_note_troubles(history);
    publish(world, due_ns);
}

void world_take_over(struct world *world, struct world *twin) {
    const struct world old = *world;
    world->history = twin->history;
    world->device = twin->device;
    twin->history = old.history;
    twin->device = old.device;
    world_destroy(twin);
}

bool world_mend_segment(struct world *world, struct error *error) {
    world_settle(world);
    return segment_mend(&world->publisher.segment, world->resources->group_reads, error);
}

bool world_is_whole(const struct world *world) {
    return !world->is_mid_step && !world->history->is_abandoned;
}

bool world_is_at_rest(const struct world *world) {
    const struct history *history = world->history;
    return history->schedule.count == 0 && history->draft->ramps.count == 0 &&
           !animation_is_playing(&history->draft->animation, scene_of(world)) &&
           solvers_are_at_rest(&history->solvers, scene_of(world));
}

enum world_state world_state(const struct world *world) {
    return world->history->is_faulted ? WORLD_FAULTED
           : scene_of(world)->paused  ? WORLD_PAUSED
                                      : WORLD_RUNNING;
}

void world_set_paused(struct world *world, bool paused) {
    scene_of(world)->paused = paused;
}

double world_period_ns(const struct world *world) {
    return 1e9 / (scene_of(world)->rate * scene_of(world)->speed);
}

bool world_check(const struct world *world, struct error *error) {
    if (world->history->is_faulted)
        *error = world->history->fault;
    return !world->history->is_faulted &&
           (!world->history->is_abandoned ||
            FAIL(error, ERROR_UNAVAILABLE, "the world was ended in the middle of a step"));
}

void world_describe(const struct world *world, struct status *status) {
    const struct frame_header *frame = segment_newest(world->publisher.segment);
    status->state = world_state(world);
    memcpy(status->name, scene_of(world)->name, sizeof status->name);
    memcpy(status->shm, segment_name(world->publisher.segment), sizeof status->shm);
    status->backend = world->device->type->name;
    status->frame = frame->number;
    status->step = frame->step;
    status->epoch = frame->epoch;
    status->time = frame->time;
    status->rate = scene_of(world)->rate;
    status->memory_bytes = world->held_bytes;
    status->timed_patches = world->history->schedule.count;
    if (world->device->remark.message[0])
        report_warning(&status->report, "%s", world->device->remark.message);
}
