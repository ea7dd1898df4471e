// The listening socket: taken from systemd, or made here and kept from other users and other daemons.
#pragma once

#include "proto/address.h"

struct listener {
    int socket;
    int lock; // -1 if systemd owns the socket
    struct address address;
    char lock_path[sizeof(struct sockaddr_un) + sizeof ".lock"];
};

// `path` may be NULL for the default. Only this user can connect, and with `group_connects` this group.
bool listener_open(struct listener *listener, const char *path, bool group_connects, struct error *error);

// Removes the files that it made. The caller closes `socket`.
void listener_remove(struct listener *listener);
