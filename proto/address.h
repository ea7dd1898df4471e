// Where the control socket is: the rules that the daemon and its clients share.
#pragma once

#include "proto/error.h"

#include <sys/un.h>

#define SYSTEM_SOCKET_PATH "/run/simd/control.sock"

enum { ADDRESS_CHOICES = 2 };

struct address {
    struct sockaddr_un socket;
    bool is_own_folder; // simd chose the folder, so it must be this user's alone: see address_check()
};

// Fills `choices` with where a client should try, best first; a daemon serves at the first. That is
// `given`, else $SIMD_SOCKET, and then there is no other. Failing both, it is
// $XDG_RUNTIME_DIR/simd/control.sock or ${TMPDIR:-/tmp}/simd-UID/control.sock, and then the system
// service's. `given` may be NULL. Returns how many there are, or 0 if the path is empty or too long.
int address_choices(const char *given, struct address choices[ADDRESS_CHOICES], struct error *error);

// The folder that holds the socket. It is never longer than the socket's path.
void address_folder(const struct address *address, char folder[sizeof address->socket.sun_path]);

// False if the folder is one that simd chose and it exists but is not this user's alone, as when someone
// else made it first under /tmp. Neither side may use such an address.
bool address_check(const struct address *address, struct error *error);
