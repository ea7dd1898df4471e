// Shell completion. Each shell's script only passes the words to `simctl complete` and offers its lines, or
// file names if its status is 1, so that a world's name is never read as shell code.
#include "client/common/json.h"
#include "client/export/bake.h"
#include "client/simctl/command.h"
#include "proto/methods.h"

enum { DAEMON_PATIENCE_MS = 1000 };

static const struct {
    const char *shell, *script;
} scripts[] = {
    {"bash", "_simctl() {\n"
             "    local lines line\n"
             "    COMPREPLY=()\n"
             "    lines=$(\"$1\" complete -- \"${COMP_WORDS[@]:1:COMP_CWORD}\" 2>/dev/null) ||\n"
             "        compopt -o default 2>/dev/null\n"
             "    [[ -z $lines ]] || while IFS= read -r line; do\n"
             "        printf -v line %q \"$line\"\n"
             "        COMPREPLY+=(\"${line//\\\\,/,}\")\n"
             "    done <<<\"$lines\"\n"
             "}\n"
             "complete -F _simctl simctl\n"},
    {"zsh",
     "#compdef simctl\n"
     "_simctl() {\n"
     "    local lines\n"
     "    lines=$($words[1] complete -- \"${(@Q)words[2,CURRENT]}\" 2>/dev/null) || { _files; return }\n"
     "    compadd -- ${(f)lines}\n"
     "}\n"
     "if [[ $funcstack[1] == _simctl ]]; then _simctl; else compdef _simctl simctl; fi\n"},
    {"fish",
     "function __simctl\n"
     "    set -l words (commandline -opc)\n"
     "    set -l word (commandline -ct)\n"
     "    $words[1] complete -- $words[2..-1] \"$word\" 2>/dev/null; or __fish_complete_path \"$word\"\n"
     "end\n"
     "complete -c simctl -f -a '(__simctl)'\n"},
};

enum { SHELL_COUNT = sizeof scripts / sizeof *scripts };

// What the words before the last one say.
struct line {
    struct invocation *invocation;
    const char *word; // the last
    const struct command *command;
    const char *first_operand;
    int operand_count;
    enum option_id awaited; // the option whose value the last word is, or OPTION_COUNT
    bool options_ended;
    int offers;
};

static void offer(struct line *line, const char *before, const char *word) {
    char whole[PATH_MAX];
    snprintf(whole, sizeof whole, "%s%s", before, word);
    if (strncmp(whole, line->word, strlen(line->word)) != 0)
        return;
    if (line->invocation->options[OPTION_JSON]) {
        fputs(line->offers++ ? ", " : "", stdout);
        json_put_text(whole, stdout);
    } else {
        puts(whole);
    }
}

static enum option_id option_with_value(const char *word) {
    for (int i = 0; i < OPTION_COUNT; i++)
        if (option_table[i].value && (word[1] == '-' ? strcmp(word + 2, option_table[i].name) == 0
                                                     : word[1] == option_table[i].letter && !word[2]))
            return i;
    return OPTION_COUNT;
}

static void read_word(struct line *line, const char *word) {
    if (line->awaited != OPTION_COUNT) {
        if (line->awaited == OPTION_SOCKET)
            line->invocation->options[OPTION_SOCKET] = word;
        if (strcmp(word, "=") != 0) // bash makes three words of --name=value
            line->awaited = OPTION_COUNT;
    } else if (word[0] == '-' && word[1] && !line->options_ended) {
        line->options_ended = strcmp(word, "--") == 0;
        line->awaited = option_with_value(word);
    } else if (!line->command) {
        line->command = command_named(word);
    } else if (line->operand_count++ == 0) {
        line->first_operand = word;
    }
}

static void offer_formats(struct line *line) {
    char before[NAME_MAX];
    const char *comma = strrchr(line->word, ',');
    snprintf(before, sizeof before, "%.*s", comma ? (int)(comma + 1 - line->word) : 0, line->word);
    for (int format = 0; format < FORMAT_COUNT; format++)
        if (!strstr(before, format_names[format]))
            offer(line, before, format_names[format]);
}

static void offer_fields(struct line *line) {
    struct simd_reader *reader = simd_reader_open(line->invocation->client, line->first_operand, NULL);
    const struct simd_frame *frame = NULL;
    if (reader)
        simd_peek(reader, &frame, NULL);
    for (size_t i = 0; frame && i < frame->field_count; i++)
        offer(line, "", frame->fields[i].name);
    simd_reader_close(reader);
}

// The list of worlds also shows that the daemon answers.
static void offer_live(struct line *line, bool wants_fields) {
    if (!invocation_connect(line->invocation))
        return;
    struct simd_client *client = line->invocation->client;
    struct simd_message *list =
        simd_await(client, simd_send(client, "world.list", NULL, NULL, NULL), DAEMON_PATIENCE_MS, NULL);
    if (list && wants_fields)
        offer_fields(line);
    for (size_t i = 0; list && !wants_fields && i < simd_count(list->value); i++)
        offer(line, "", simd_text(simd_get(simd_item(list->value, i), "name")));
    simd_message_free(list);
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

// Goes by the operand's name in the command's usage. False if it is a file.
static bool offer_operand(struct line *line) {
    const char *kind = line->command->operands;
    for (int i = 0; i < line->operand_count && *kind; i++)
        kind += strcspn(kind, " ") + (strchr(kind, ' ') != NULL);
    if (starts_with(kind, "WORLD") || starts_with(kind, "FIELD"))
        offer_live(line, starts_with(kind, "FIELD"));
    for (int i = 0; starts_with(kind, "METHOD") && i < METHOD_COUNT; i++)
        offer(line, "", methods[i].name);
    for (int i = 0; starts_with(kind, "SHELL") && i < SHELL_COUNT; i++)
        offer(line, "", scripts[i].shell);
    return !starts_with(kind, "FILE");
}

// False if the word is a file.
static bool offer_all(struct line *line) {
    if (line->awaited == OPTION_FORMAT) {
        offer_formats(line);
    } else if (line->awaited != OPTION_COUNT) {
        return !strstr("FILE DIR PATH", option_table[line->awaited].value);
    } else if (line->word[0] == '-' && !line->options_ended) {
        const unsigned options =
            COMMON_OPTIONS | (line->command ? line->command->options : OPTION_BIT(OPTION_VERSION));
        for (int i = 0; i < OPTION_COUNT; i++)
            if (options & OPTION_BIT(i))
                offer(line, "--", option_table[i].name);
    } else if (line->command) {
        return offer_operand(line);
    } else {
        offer(line, "", "help");
        for (size_t i = 0; i < command_count; i++)
            offer(line, "", commands[i].name);
    }
    return true;
}

bool command_complete(struct invocation *invocation) {
    struct line line = {.invocation = invocation, .awaited = OPTION_COUNT};
    char **word = invocation->operands;
    while (word[1])
        read_word(&line, *word++);
    line.word = *word;
    fputs(invocation->options[OPTION_JSON] ? "[" : "", stdout);
    const bool is_known = offer_all(&line);
    fputs(invocation->options[OPTION_JSON] ? "]\n" : "", stdout);
    return is_known || FAILURE(&invocation->error, ERROR_NOT_FOUND, "a file's name goes here");
}

bool command_completion(struct invocation *invocation) {
    for (int i = 0; i < SHELL_COUNT; i++) {
        if (strcmp(invocation->operands[0], scripts[i].shell) != 0)
            continue;
        if (invocation->options[OPTION_JSON]) {
            json_put_text(scripts[i].script, stdout);
            putchar('\n');
        } else {
            fputs(scripts[i].script, stdout);
        }
        return true;
    }
    return MISUSE(invocation, "there are scripts for bash, zsh and fish, not '%s'", invocation->operands[0]);
}
