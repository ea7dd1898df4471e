// simctl's commands. Adding one takes a function, declared here, and a row in the table in commands.c.
#pragma once

#include "client/lib/failure.h"
#include "client/loader/source.h"

// X(constant, long name, letter or 0, its value's name or NULL, help)
#define OPTIONS(X)                                                                                           \
    X(OPTION_NAME, "name", 0, "NAME", "name the world, in place of the scene's own name")                    \
    X(OPTION_PAUSED, "paused", 0, NULL, "start it paused")                                                   \
    X(OPTION_REPLACE, "replace", 0, NULL,                                                                    \
      "replace a world of that name, or an earlier bake, once all is in order")                              \
    X(OPTION_BACKEND, "backend", 0, "NAME", "go on with this backend, in place of the stored one")           \
    X(OPTION_AT, "at", 0, "SECONDS", "apply the patch at this simulated time")                               \
    X(OPTION_OVER, "over", 0, "SECONDS", "move numbers to the patch's through this long")                    \
    X(OPTION_TELEPORT, "teleport", 0, NULL, "jump to new poses without sweeping, and take held cloth along") \
    X(OPTION_OUTPUT, "output", 'o', "FILE", "the file to write; - is standard output")                       \
    X(OPTION_STEPS, "steps", 0, "N", "how many steps, skipped ones included")                                \
    X(OPTION_OUT, "out", 0, "DIR", "the folder to write in")                                                 \
    X(OPTION_FORMAT, "format", 0, "LIST", "any of npy,obj,pc2,vtk,vdb; npy by default")                      \
    X(OPTION_EVERY, "every", 0, "N", "write only every Nth step")                                            \
    X(OPTION_SKIP, "skip", 0, "N", "write none of the first N steps")                                        \
    X(OPTION_PATIENCE, "patience", 0, "SECONDS",                                                             \
      "the longest that the world waits for one frame; 5 by default")                                        \
    X(OPTION_THREADS, "threads", 0, "N", "the private daemon's threads; one for each CPU by default")        \
    X(OPTION_MEMORY_LIMIT, "memory-limit", 0, "BYTES", "the private daemon's memory limit, as in 4G")        \
    X(OPTION_INTERVAL, "interval", 0, "SECONDS", "between tables; 1 by default")                             \
    X(OPTION_TIMES, "count", 'n', "N", "stop after N tables; one by default if not on a terminal")           \
    X(OPTION_LOCATE, "locate", 0, "KEY", "print only the line of a key such as cloths.flag.bend")            \
    X(OPTION_MESH, "mesh", 0, NULL, "FILE is a mesh file: print only its arrays")                            \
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

struct option_help {
    const char *name;
    int letter;
    const char *value, *help;
};

extern const struct option_help option_table[OPTION_COUNT];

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

// NULL if there is none of that name.
const struct command *command_named(const char *name);

bool command_complete(struct invocation *invocation);
bool command_completion(struct invocation *invocation);
bool command_daemon(struct invocation *invocation);
bool command_dump(struct invocation *invocation);
bool command_pack(struct invocation *invocation);
bool command_record(struct invocation *invocation);
bool command_restore(struct invocation *invocation);
bool command_run(struct invocation *invocation);
bool command_save(struct invocation *invocation);
bool command_schema(struct invocation *invocation);
bool command_top(struct invocation *invocation);

// For commands. Each is false on failure, with the invocation's error set.
bool invocation_connect(struct invocation *invocation);
bool invocation_set(struct invocation *invocation, const char *key, struct node value);

// An option's value, which must lie in the range. They leave the number as it is if the option is not given.
bool invocation_count(struct invocation *invocation, enum option_id option, uint64_t least, uint64_t *count);
bool invocation_seconds(struct invocation *invocation, enum option_id option, double least, double most,
                        double *seconds);

// Calls `method` with the invocation's arguments, and keeps the reply in the invocation.
bool invocation_ask(struct invocation *invocation, const char *method, const char *source_key);

// Calls `method` with the invocation's arguments and prints the result. `source_key` is the argument that
// holds the invocation's source, if any does.
bool invocation_call(struct invocation *invocation, const char *method, const char *source_key);

// Prints a result, as JSON or as the command shows it.
void invocation_show(const struct invocation *invocation, const struct simd_value *result);

// Sets the error, so that simctl exits with status 2, and is false.
#define MISUSE(invocation, ...) \
    ((invocation)->is_misuse = true, FAILURE(&(invocation)->error, ERROR_INVALID, __VA_ARGS__))
