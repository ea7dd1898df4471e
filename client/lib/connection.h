// What the library's other parts and simd's own programs need of a struct simd_client.
#pragma once

#include "client/lib/document.h"
#include "proto/address.h"

// Unless `may_block`, a daemon whose queue of new connections is full counts as absent. NULL on failure.
struct simd_client *connection_open(const struct address *address, bool may_block, struct simd_error *error);

const struct address *connection_address(const struct simd_client *client);

// As simd_send(), with a map for the arguments.
uint32_t connection_send(struct simd_client *client, const char *method, const struct node *arguments,
                         struct simd_error *error);

// Reads arguments as simd_send() takes them, and adds `text` under `key` unless it is NULL. False on failure.
bool connection_parse_arguments(struct document *document, const char *arguments, const char *key,
                                const char *text, struct node *map, struct simd_error *error);
