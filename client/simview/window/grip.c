#include "client/simview/window/grip.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const double LEASE_SECONDS = 4;     // simulated, or of the wall clock in a world that outruns it
static const double EASING_SECONDS = 0.05; // a mouse moves in jumps

#define XYZ "[%.9g, %.9g, %.9g]"

// Adds the next pin, and removes the last in the same patch.
static void pin_anew(struct grip *grip, struct remote *remote, const struct tween *frames) {
    char last[sizeof grip->pin], text[160];
    memcpy(last, grip->pin, sizeof last);
    snprintf(grip->pin, sizeof grip->pin, "simview-%d-%u", (int)getpid(), ++grip->pins_made);
    snprintf(text, sizeof text, "{nodes: [%u], positions: [[0, 0, 0]], position: " XYZ "}", grip->vertex,
             grip->goal[0], grip->goal[1], grip->goal[2]);
    struct document document = {0};
    struct pair pins[] = {{.key = grip->pin}, {last, .value = node_scalar(NODE_PLAIN, "null")}};
    struct pair section = {"pins", .value = {NODE_MAP, .count = *last ? 2 : 1, .entries = pins}};
    if (document_parse(&document, "pin", text, strlen(text), &pins[0].value, NULL) &&
        document_set(&document, &pins[0].value, "cloth", node_scalar(NODE_TEXT, grip->cloth), NULL))
        remote_patch(remote, (struct node){NODE_MAP, .count = 1, .entries = &section});
    document_destroy(&document);

    const double lease = LEASE_SECONDS * fmax(tween_speed(frames), 1);
    grip->since = frames->newest.time;
    grip->renewal = grip->since + lease / 2;
    grip->sent_goal = grip->goal;
    remote_send(remote, "world.update", "{at: %.17g, patch: {pins: {%s: null}}}", grip->since + lease,
                grip->pin);
}

// False if the frame does not have the vertex that was hit.
static bool take_hit(struct grip *grip, const struct simd_value *hit, const struct simd_frame *frame, vec eye,
                     vec ray) {
    char name[sizeof grip->cloth + sizeof ".positions"];
    snprintf(grip->cloth, sizeof grip->cloth, "%s", simd_text(simd_get(hit, "cloth")));
    snprintf(name, sizeof name, "%s.positions", grip->cloth);
    const struct simd_field *positions = simd_find(frame, name);
    grip->vertex = (uint32_t)simd_integer(simd_get(hit, "vertex"));
    if (!positions || grip->vertex >= positions->bytes / sizeof(float[3]))
        return false;
    grip->depth = (float)simd_number(simd_get(hit, "distance")) / vec_length(ray);
    grip->goal = vec_load((const float *)positions->data + 3 * (size_t)grip->vertex);
    grip->offset = grip->goal - (eye + ray * grip->depth);
    return true;
}

bool grip_take(struct grip *grip, struct remote *remote, const struct tween *frames, vec eye, vec ray) {
    const vec direction = vec_unit(ray);
    struct simd_message *hit =
        remote_await(remote, remote_send(remote, "world.raycast", "{origin: " XYZ ", direction: " XYZ "}",
                                         eye[0], eye[1], eye[2], direction[0], direction[1], direction[2]));
    const bool is_taken = hit && take_hit(grip, hit->value, &frames->newest, eye, ray);
    simd_message_free(hit);
    if (is_taken)
        pin_anew(grip, remote, frames);
    return is_taken;
}

void grip_aim(struct grip *grip, vec eye, vec ray) {
    grip->goal = eye + ray * grip->depth + grip->offset;
}

void grip_keep(struct grip *grip, struct remote *remote, const struct tween *frames) {
    if (!*grip->pin || !remote->client)
        return;
    const double time = frames->newest.time;
    if (time < grip->since) { // the world was reset or replaced
        grip_release(grip, remote);
    } else if (time >= grip->renewal) {
        pin_anew(grip, remote, frames);
    } else if (vec_length(grip->goal - grip->sent_goal) > 0) {
        remote_send(remote, "world.update", "{over: %g, patch: {pins: {%s: {position: " XYZ "}}}}",
                    EASING_SECONDS, grip->pin, grip->goal[0], grip->goal[1], grip->goal[2]);
        grip->sent_goal = grip->goal;
    }
}

void grip_release(struct grip *grip, struct remote *remote) {
    if (*grip->pin)
        remote_send(remote, "world.update", "{patch: {pins: {%s: null}}}", grip->pin);
    grip->pin[0] = '\0';
}
