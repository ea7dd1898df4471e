// libsimd-client: calls to a simd daemon, and its worlds' frames from shared memory.
//
// A function that can fail fills its last argument, which may be NULL. A client or a reader serves one
// thread at a time; different ones share nothing. A timeout of -1 never ends.
#ifndef SIMD_CLIENT_H
#define SIMD_CLIENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

struct simd_error {
    char code[16];      // invalid, not_found, exists, limit, unavailable, faulted or internal
    char path[256];     // the key at fault, as in "cloths.flag.density"; empty where there is none
    char message[1024]; // for people
};

// The library's release, as in "1.2.3".
const char *simd_version(void);

// ---- Values: what a message holds. Each function takes NULL for nil, so look-ups chain. ----

struct simd_value;

enum simd_type { SIMD_NIL, SIMD_BOOL, SIMD_INTEGER, SIMD_REAL, SIMD_TEXT, SIMD_BINARY, SIMD_LIST, SIMD_MAP };

enum simd_type simd_type_of(const struct simd_value *value);

// The items of a list or a map, or the bytes of text or binary; else 0.
size_t simd_count(const struct simd_value *value);

// A map's value by key; a list's item or a map's value by index; a map's key. NULL where there is none.
const struct simd_value *simd_get(const struct simd_value *map, const char *key);
const struct simd_value *simd_item(const struct simd_value *value, size_t index);
const char *simd_key(const struct simd_value *map, size_t index);

// A value of another type gives false, 0, NaN, "" and NULL in turn. An integer is a number too.
bool simd_bool(const struct simd_value *value);
int64_t simd_integer(const struct simd_value *value);
double simd_number(const struct simd_value *value);
const char *simd_text(const struct simd_value *value);
const void *simd_binary(const struct simd_value *value); // not aligned

// ---- Calls ----

struct simd_client;

struct simd_message {
    uint32_t id;                    // of the call that it answers; 0 for a notification
    const char *method;             // of a notification; else NULL
    const struct simd_error *error; // why the call was refused; else NULL
    const struct simd_value *value; // the result, or the notification's arguments
};

// Connects to `socket_path`, or with NULL to the default socket. NULL on failure.
struct simd_client *simd_connect(const char *socket_path, struct simd_error *error);
void simd_disconnect(struct simd_client *client);

// Calls a method and waits for its reply. `arguments` is a map in YAML or JSON, and `world` is added to it
// as that key; either may be NULL. NULL if the call failed or was refused.
struct simd_message *simd_call(struct simd_client *client, const char *method, const char *world,
                               const char *arguments, struct simd_error *error);

// Starts the same call without blocking. Returns its id, or 0 on failure.
uint32_t simd_send(struct simd_client *client, const char *method, const char *world, const char *arguments,
                   struct simd_error *error);

// The same with one MessagePack map for the arguments, which may hold bulk arrays as `bin`.
uint32_t simd_send_packed(struct simd_client *client, const char *method, const void *arguments, size_t bytes,
                          struct simd_error *error);

// Polls as readable (POLLIN) while simd_receive() has work to do. It belongs to the client.
int simd_descriptor(const struct simd_client *client);

// Sends and receives what it can without blocking. Returns 1 with the next reply or notification, 0 if there
// is none yet, and -1 once the connection is lost. Of a world's changes, only the latest waits to be
// received.
int simd_receive(struct simd_client *client, struct simd_message **message, struct simd_error *error);

// Waits for the reply to one call, and keeps other messages for simd_receive(). NULL if the call was refused,
// the connection was lost or the time ran out. The id of a failed send gives NULL and leaves its error.
struct simd_message *simd_await(struct simd_client *client, uint32_t id, int timeout_ms,
                                struct simd_error *error);

void simd_message_free(struct simd_message *message);

// ---- Snapshots ----

// Writes a snapshot of a world, of any size, to a descriptor. False on failure.
bool simd_save(struct simd_client *client, const char *world, int descriptor, struct simd_error *error);

// Makes a paused world from the snapshot that a descriptor reads, and returns its info. `world` renames it,
// and `arguments` are further ones of world.restore, in YAML; either may be NULL. NULL on failure.
struct simd_message *simd_restore(struct simd_client *client, int descriptor, const char *world,
                                  const char *arguments, struct simd_error *error);

// ---- Frames ----

enum simd_element { SIMD_FLOAT32 = 1, SIMD_UINT32 = 2 };

struct simd_field {
    char name[80];
    enum simd_element element;
    uint32_t rank;
    uint32_t shape[4]; // row-major; zero past the rank
    uint64_t revision; // if not 0: equal revisions of this field from this reader hold equal data
    size_t bytes;
    const void *data;
};

struct simd_frame {
    uint64_t number; // counts publications; starts again when the world or its daemon does
    uint64_t step;
    double time;     // simulated seconds
    uint64_t due_ns; // when the step was due, on CLOCK_MONOTONIC
    uint64_t epoch;  // differs between two frames that must not be interpolated
    size_t field_count;
    const struct simd_field *fields;
    const uint64_t *epochs; // by field: like `epoch`, but it changes only with what bears on that field
    double step_seconds;    // simulated
    uint64_t period_ns;     // between the deadlines of two steps; 0 at `speed: max`
};

enum simd_status {
    SIMD_FAILED = -1, // the segment is damaged, memory ran out, or a recorder missed a frame
    SIMD_SAME,        // nothing is newer than the last frame taken
    SIMD_NEW,
    SIMD_GONE, // the world or its daemon has ended; later reads find a world of that name if one returns
};

struct simd_reader;

// Asks where a world publishes, and maps its segment. The reader does not need `client` afterwards. NULL on
// failure.
struct simd_reader *simd_reader_open(struct simd_client *client, const char *world, struct simd_error *error);
void simd_reader_close(struct simd_reader *reader);

// Limits later frames to some fields: "flag.positions" is one, "flag." is all of the flag's and ".positions"
// is everyone's. A count of 0 lifts the limit. False if memory ran out.
bool simd_select(struct simd_reader *reader, const char *const *names, size_t count,
                 struct simd_error *error);

// Makes the reader a recorder: from the newest frame on, each read gives the next one, and the world waits
// rather than run ahead. It waits `patience_ms` at most, or with 0 the daemon's default; a read that has then
// missed a frame fails. A recorder does not peek, nor follow its world to a new segment. False on failure.
bool simd_record(struct simd_reader *reader, int patience_ms, struct simd_error *error);

// Copies the newest frame, whole, without waiting on the daemon. Whatever the status, `*frame` is the last
// frame copied, or NULL if there is none. It lasts until a later read returns SIMD_NEW.
enum simd_status simd_read(struct simd_reader *reader, const struct simd_frame **frame,
                           struct simd_error *error);

// As simd_read(), but the fields' data stay in shared memory, where the daemon may overwrite them. Use them,
// and then keep the outcome only if simd_intact(). `*frame` is NULL if there is none to show, and lasts until
// the reader's next read, peek or wait.
enum simd_status simd_peek(struct simd_reader *reader, const struct simd_frame **frame,
                           struct simd_error *error);
bool simd_intact(const struct simd_reader *reader);

// Sleeps until a read would bring news: a new frame, or the world's end. False if the time ran out first.
bool simd_wait(struct simd_reader *reader, int timeout_ms);

// NULL if the frame has no such field.
const struct simd_field *simd_find(const struct simd_frame *frame, const char *name);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
