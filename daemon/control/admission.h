// Finds a connection for each new client. When all are taken, an idle one makes way, so that clients which
// forget to hang up cannot lock others out.
#pragma once

#include <uv.h>

struct server;

// The listener's callback.
void admission_on_connection(uv_stream_t *listener, int status);

// Call it when a connection has become free.
void admission_retry(struct server *server);
