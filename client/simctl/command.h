// simctl's commands. Adding one takes a function, declared here, and a row in the table in commands.c.
#pragma once

#include "client/lib/failure.h"
#include "client/loader/source.h"

// X(constant, long name, letter or 0, its value's name or NULL, help)
#define OPTIONS(X)                                                                                           \
    X(OPTION_NAME, "name", 0, "NAME", "name the world, in place of the scene's own name")                    \
    X(OPTION_PAUSED, "paused", 0, NULL, "start it paused")                                                   \
    X(OPTION_REPLACE, "replace", 0, NULL, "replace a world of that name; it stays if the scene is refused")  \
    X(OPTION_AT, "at", 0, "SECONDS", "apply the patch at this simulated time")                               \
    X(OPTION_OVER, "over", 0, "SECONDS", "move numbers to the patch's through this long")                    \
    X(OPTION_TELEPORT, "teleport", 0, NULL, "jump to new poses without sweeping, and take held cloth along") \
    X(OPTION_OUTPUT, "output", 'o', "FILE", "the file to write; - is standard output")                       \
    X(OPTION_SOCKET, "socket", 0, "PATH", "the daemon's socket, if not $SIMD_SOCKET or the default")         \
    X(OPTION_JSON, "json", 0, NULL, "print the result, or the error, as one line of JSON")                   \
    X(OPTION_HELP, "help", 'h', NULL, "show this help")                                                      \
    X(OPTION_VERSION, "version", 0, NULL, "show the version")

enum option_id {
#define OPTION_CONSTANT(constant, name, letter, value, help) constant,
    OPTIONS(OPTION_CONSTANT)
#undef OPTION_CONSTANT
        OPTION_COUNT
};

#define OPTION_BIT(option) (1u << (option))
#define COMMON_OPTIONS (OPTION_BIT(OPTION_SOCKET) | OPTION_BIT(OPTION_JSON) | OPTION_BIT(OPTION_HELP))

// One run of simctl. What a command leaves in it is freed afterwards.
struct invocation {
    const struct command *command;
    char **operands;                   // those after the command's name, ending in NULL
    const char *options[OPTION_COUNT]; // NULL if not given; "" for one that takes no value
    struct simd_client *client;        // connected when first needed
    struct source source;
    struct node arguments; // of the next call: a map
    struct simd_message *reply;
    struct simd_error error;
    bool is_misuse;
};

struct command {
    const char *name, *operands, *summary, *example;
    int least_operands, most_operands;
    unsigned options; // OPTION_BITs, besides the common ones
    // False on failure, with the invocation's error set.
    bool (*run)(struct invocation *invocation);
    const char *method;                            // that invocation_call() calls
    void (*show)(const struct simd_value *result); // for people; NULL to say nothing
};

extern const struct command commands[];
extern const size_t command_count;

bool command_dump(struct invocation *invocation);

// For commands. Each is false on failure, with the invocation's error set.
bool invocation_connect(struct invocation *invocation);
bool invocation_set(struct invocation *invocation, const char *key, struct node value);

// Calls `method` with the invocation's arguments and prints the result. `source_key` is the argument that
// holds the invocation's source, if any does.
bool invocation_call(struct invocation *invocation, const char *method, const char *source_key);

// Sets the error, so that simctl exits with status 2, and is false.
#define MISUSE(invocation, ...) \
    ((invocation)->is_misuse = true, FAILURE(&(invocation)->error, ERROR_INVALID, __VA_ARGS__))
