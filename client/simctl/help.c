#include "client/simctl/help.h"

#include "client/common/json.h"

enum { HELP_COLUMN = 28 };

static void print_options(unsigned options) {
    puts("\nOptions:");
    for (int i = 0; i < OPTION_COUNT; i++) {
        const struct option_help *option = &option_table[i];
        if (!(options & OPTION_BIT(i)))
            continue;
        int columns = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
        columns += printf("--%s %s", option->name, option->value ? option->value : "");
        printf("%*s%s\n", HELP_COLUMN - columns, "", option->help);
    }
}

void help_print(const struct command *command) {
    if (command) {
        printf("Usage: simctl %s [OPTIONS] %s\n\n%s.\n", command->name, command->operands, command->summary);
        print_options(command->options | COMMON_OPTIONS);
        printf("\nExample:\n  %s\n", command->example);
        return;
    }
    puts("Usage: simctl COMMAND [OPTIONS]\n\nControls the worlds of a simd daemon.\n\nCommands:");
    for (size_t i = 0; i < command_count; i++) {
        const int columns = printf("  %s %s", commands[i].name, commands[i].operands);
        printf("%*s%s\n", HELP_COLUMN - columns, "", commands[i].summary);
    }
    print_options(COMMON_OPTIONS | OPTION_BIT(OPTION_VERSION));
    puts("\n`simctl help COMMAND` shows a command's options and an example.");
}

static void put_member(const char *before, const char *key, const char *text) {
    printf("%s\"%s\": ", before, key);
    json_put_text(text, stdout);
}

static void put_command(const struct command *command) {
    put_member("{", "name", command->name);
    put_member(", ", "operands", command->operands);
    put_member(", ", "summary", command->summary);
    put_member(", ", "example", command->example);
    fputs(", \"options\": [", stdout);
    for (int i = 0, count = 0; i < OPTION_COUNT; i++) {
        if (!((command->options | COMMON_OPTIONS) & OPTION_BIT(i)))
            continue;
        put_member(count++ ? ", {" : "{", "name", option_table[i].name);
        put_member(", ", "value", option_table[i].value ? option_table[i].value : "");
        put_member(", ", "help", option_table[i].help);
        putchar('}');
    }
    fputs("]}", stdout);
}

void help_print_json(const struct command *command) {
    putchar('[');
    for (size_t i = 0; i < (command ? 1 : command_count); i++) {
        fputs(i ? ", " : "", stdout);
        put_command(command ? command : &commands[i]);
    }
    puts("]");
}
