#include "client/lib/number.h"
#include "client/simctl/command.h"
#include "client/simctl/show.h"

static struct node truth(void) {
    return node_scalar(NODE_PLAIN, "true");
}

static bool set_world(struct invocation *invocation) {
    return invocation_set(invocation, "world", node_scalar(NODE_TEXT, invocation->operands[0]));
}

static bool set_flag(struct invocation *invocation, enum option_id option, const char *key) {
    return !invocation->options[option] || invocation_set(invocation, key, truth());
}

static bool set_seconds(struct invocation *invocation, enum option_id option, const char *key) {
    const char *text = invocation->options[option];
    double seconds;
    if (!text)
        return true;
    if (!number_read(text, strlen(text), &seconds))
        return MISUSE(invocation, "--%s takes a number of seconds such as 0.5, not '%s'", key, text);
    return invocation_set(invocation, key, node_scalar(NODE_PLAIN, text));
}

// No YAML starts with @, so that can mark a file.
static bool read_operand(struct invocation *invocation, const char *name, const char *operand) {
    if (operand[0] == '@' || strcmp(operand, "-") == 0)
        return source_read(&invocation->source, operand + (operand[0] == '@'), &invocation->error);
    return source_parse(&invocation->source, name, operand, &invocation->error);
}

static bool command_load(struct invocation *invocation) {
    struct source *source = &invocation->source;
    struct simd_error *error = &invocation->error;
    const char *name = invocation->options[OPTION_NAME];
    if (!source_read(source, invocation->operands[0], error) ||
        (name &&
         !document_set(&source->document, &source->root, "name", node_scalar(NODE_TEXT, name), error)) ||
        (invocation->options[OPTION_PAUSED] &&
         !document_set(&source->document, &source->root, "paused", truth(), error)))
        return false;
    return invocation_set(invocation, "scene", source->root) &&
           set_flag(invocation, OPTION_REPLACE, "replace") &&
           invocation_call(invocation, invocation->command->method, "scene");
}

static bool command_plain(struct invocation *invocation) {
    return (!invocation->operands[0] || set_world(invocation)) &&
           invocation_call(invocation, invocation->command->method, NULL);
}

static bool command_set(struct invocation *invocation) {
    return set_seconds(invocation, OPTION_AT, "at") && set_seconds(invocation, OPTION_OVER, "over") &&
           set_flag(invocation, OPTION_TELEPORT, "teleport") && set_world(invocation) &&
           read_operand(invocation, "patch", invocation->operands[1]) &&
           invocation_set(invocation, "patch", invocation->source.root) &&
           invocation_call(invocation, invocation->command->method, "patch");
}

static bool command_step(struct invocation *invocation) {
    const char *steps = invocation->operands[1];
    if (steps && (!*steps || steps[strspn(steps, "0123456789")]))
        return MISUSE(invocation, "the number of steps must be a whole number, not '%s'", steps);
    if ((steps && !invocation_set(invocation, "steps", node_scalar(NODE_PLAIN, steps))) ||
        !command_plain(invocation))
        return false;
    return !simd_bool(simd_get(invocation->reply->value, "interrupted")) ||
           FAILURE(&invocation->error, ERROR_UNAVAILABLE,
                   "another call stopped the world before its last step");
}

static bool command_call(struct invocation *invocation) {
    if (invocation->operands[1]) {
        if (!read_operand(invocation, "arguments", invocation->operands[1]))
            return false;
        invocation->arguments = invocation->source.root;
    }
    return invocation_call(invocation, invocation->operands[0], NULL);
}

// clang-format off
const struct command commands[] = {
    {"load", "FILE", "Create a world from a YAML or JSON scene, and print its name",
     "simctl load flag.yaml --name breeze --paused",
     1, 1, OPTION_BIT(OPTION_NAME) | OPTION_BIT(OPTION_PAUSED) | OPTION_BIT(OPTION_REPLACE),
     command_load, "world.create", show_created},
    {"ls", "", "List the worlds",
     "simctl ls --json",
     0, 0, 0, command_plain, "world.list", show_worlds},
    {"info", "WORLD", "Show a world's state, step times and warnings",
     "simctl info flag",
     1, 1, 0, command_plain, "world.info", show_outline},
    {"set", "WORLD PATCH", "Change a world with a patch: YAML, @FILE or - for standard input",
     "simctl set flag 'air: {wind: [0, 0, 4]}' --over 0.5",
     2, 2, OPTION_BIT(OPTION_AT) | OPTION_BIT(OPTION_OVER) | OPTION_BIT(OPTION_TELEPORT),
     command_set, "world.update", NULL},
    {"step", "WORLD [N]", "Pause a world and take N steps, or one",
     "simctl step flag 60",
     1, 2, 0, command_step, "world.step", show_outline},
    {"pause", "WORLD", "Stop a world's clock",
     "simctl pause flag",
     1, 1, 0, command_plain, "world.pause", NULL},
    {"resume", "WORLD", "Start a world's clock",
     "simctl resume flag",
     1, 1, 0, command_plain, "world.resume", NULL},
    {"reset", "WORLD", "Return a world to the scene that it was created with, at step 0",
     "simctl reset flag",
     1, 1, 0, command_plain, "world.reset", NULL},
    {"rm", "WORLD", "Destroy a world",
     "simctl rm flag",
     1, 1, 0, command_plain, "world.destroy", NULL},
    {"call", "METHOD [ARGS]", "Call any method; ARGS is YAML, @FILE or - for standard input",
     "simctl call world.scene 'world: flag'",
     1, 2, 0, command_call, NULL, show_json},
    {"dump", "WORLD FIELD", "Write a field of the newest frame as a NumPy array",
     "simctl dump flag flag.positions -o positions.npy",
     2, 2, OPTION_BIT(OPTION_OUTPUT), command_dump, NULL, NULL},
};
// clang-format on

const size_t command_count = sizeof commands / sizeof *commands;
