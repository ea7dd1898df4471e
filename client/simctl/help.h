// Help for one command, or with NULL for all of them, on standard output.
#pragma once

#include "client/simctl/command.h"

void help_print(const struct command *command);

// A list of {name, operands, summary, example, options: [{name, value, help}]}.
void help_print_json(const struct command *command);
