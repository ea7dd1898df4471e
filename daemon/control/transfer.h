// The snapshot that a connection is saving or restoring, part by part. Only the connection's bulky
// request touches it.
#pragma once

#include "daemon/list.h"
#include "daemon/world/snapshot.h"

struct request;
struct runner;

// Starts zeroed.
struct transfer {
    LIST(char) bytes;
    struct budget *budget;
    size_t held_bytes;
    bool is_outgoing;
    bool may_overdraw;        // the memory limit: one world at a time can always be saved
    struct snapshot snapshot; // once all of an incoming one is here
};

void transfer_drop(struct transfer *transfer);

// Each is a request_work. The first takes a snapshot on the world's thread, and replies with its first part.
bool transfer_save(struct request *request, struct runner *runner);
bool transfer_send_part(struct request *request, struct runner *runner);

// Adds a part, and after the last opens the snapshot. A failure drops the transfer.
bool transfer_receive_part(struct request *request, struct runner *runner);
