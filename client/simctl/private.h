// A private daemon for one command, under a supervisor (supervisor.c) that ends it should simctl be killed.
#pragma once

#include "client/simctl/command.h"

enum { DAEMON_COMMAND_WORDS = 8 };

// Runs `work` with the invocation connected to a new daemon, and then ends that. False on failure.
bool private_run(struct invocation *invocation, bool (*work)(struct invocation *invocation, void *context),
                 void *context);

// Appends the options that simctl passes on to simd: four words at most.
void private_add_options(const struct invocation *invocation, const char **words);
