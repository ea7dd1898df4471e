// `simctl top`. Speeds come from the steps taken between two lists of the worlds.
#include "client/common/json.h"
#include "client/common/terminal.h"
#include "client/lib/deadline.h"
#include "client/simctl/command.h"
#include "client/simctl/show.h"
#include "client/simctl/stop.h"

#include <limits.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#define ENTER_SCREEN "\x1b[?1049h"
#define LEAVE_SCREEN "\x1b[?1049l"
#define CLEAR_SCREEN "\x1b[H\x1b[J"

enum { FIRST_INTERVAL_MS = 250, HEADING_LINES = 2 };

struct sample {
    struct simd_message *list;
    int64_t taken_ns;
};

struct top {
    struct invocation *invocation;
    struct sample before, now;
    bool fills_screen, reads_keys;
    struct termios settings; // to go back to
};

static double number(const struct simd_value *map, const char *key) {
    return simd_number(simd_get(map, key));
}

// A segment's name tells a world from an earlier one of its name.
static double steps_per_second(const struct top *top, const struct simd_value *info) {
    const struct simd_value *earlier = top->before.list->value;
    for (size_t i = 0; i < simd_count(earlier); i++)
        if (!strcmp(simd_text(simd_get(simd_item(earlier, i), "shm")), simd_text(simd_get(info, "shm"))))
            return (number(info, "frame") - number(simd_item(earlier, i), "frame")) * 1e9 /
                   (double)(top->now.taken_ns - top->before.taken_ns);
    return 0;
}

static void print_json(const struct top *top) {
    const struct simd_value *list = top->now.list->value;
    putchar('[');
    for (size_t i = 0; i < simd_count(list); i++) {
        const struct simd_value *info = simd_item(list, i);
        const double pace = steps_per_second(top, info);
        printf("%s{\"steps_per_second\": %g, \"speed\": %g", i ? ", " : "", pace,
               pace / number(info, "rate"));
        for (size_t k = 0; k < simd_count(info); k++) {
            fputs(", ", stdout);
            json_put_text(simd_key(info, k), stdout);
            fputs(": ", stdout);
            json_put(simd_item(info, k));
        }
        putchar('}');
    }
    puts("]");
}

static void print_row(const struct top *top, const struct simd_value *info, int name_columns) {
    const struct simd_value *step_ms = simd_get(info, "step_ms");
    const double pace = steps_per_second(top, info);
    show_padded(simd_text(simd_get(info, "name")), name_columns + 2);
    show_padded(simd_text(simd_get(info, "state")), terminal_width("STATE    "));
    show_padded(simd_text(simd_get(info, "backend")), terminal_width("BACKEND"));
    printf("%8.0f %6.2fx %4.0f%% %7.2f %7.2f %5.0f %6.1f %4zu\n", number(info, "step"),
           pace / number(info, "rate"), pace * number(step_ms, "mean") / 10, number(step_ms, "mean"),
           number(step_ms, "max"), number(info, "overruns"), number(info, "memory_bytes") / (1 << 20),
           simd_count(simd_get(info, "warnings")));
}

static void print_table(const struct top *top) {
    const struct simd_value *list = top->now.list->value;
    size_t rows = simd_count(list);
    struct winsize window;
    if (top->fills_screen) {
        printf(CLEAR_SCREEN "%zu world%s; q ends this\n", rows, rows == 1 ? "" : "s");
        if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_row > HEADING_LINES &&
            rows + HEADING_LINES >= window.ws_row)
            rows = window.ws_row - HEADING_LINES - 1;
    }
    const int name_columns = show_name_columns(list);
    printf("%-*s  STATE    BACKEND    STEP   SPEED  LOAD MEAN_MS  MAX_MS  LATE    MiB WARN\n", name_columns,
           "NAME");
    for (size_t i = 0; i < rows; i++)
        print_row(top, simd_item(list, i), name_columns);
}

static bool take_sample(struct top *top) {
    simd_message_free(top->before.list);
    top->before = top->now;
    top->now.list = simd_call(top->invocation->client, "world.list", NULL, NULL, &top->invocation->error);
    top->now.taken_ns = deadline_after(0);
    return top->now.list != NULL;
}

// False if the user has had enough.
static bool rest(const struct top *top, int interval_ms) {
    const int64_t deadline = deadline_after(interval_ms);
    for (int left_ms; !stop_is_asked() && (left_ms = deadline_left(deadline, INT_MAX)) > 0;) {
        char key;
        if (poll(&(struct pollfd){top->reads_keys ? STDIN_FILENO : -1, POLLIN, 0}, 1, left_ms) > 0 &&
            (read(STDIN_FILENO, &key, 1) != 1 || key == 'q'))
            return false;
    }
    return !stop_is_asked();
}

static void enter_screen(struct top *top) {
    fputs(ENTER_SCREEN, stdout);
    top->reads_keys = tcgetattr(STDIN_FILENO, &top->settings) == 0;
    struct termios unbuffered = top->settings;
    unbuffered.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    if (top->reads_keys)
        tcsetattr(STDIN_FILENO, TCSANOW, &unbuffered);
}

static void leave_screen(const struct top *top) {
    if (top->reads_keys)
        tcsetattr(STDIN_FILENO, TCSANOW, &top->settings);
    fputs(LEAVE_SCREEN, stdout);
    fflush(stdout);
}

// The first table comes early.
static bool print_tables(struct top *top, uint64_t count, int interval_ms) {
    int rest_ms = interval_ms < FIRST_INTERVAL_MS ? interval_ms : FIRST_INTERVAL_MS;
    if (!take_sample(top))
        return false;
    for (; count > 0 && fflush(stdout) == 0 && rest(top, rest_ms); count--, rest_ms = interval_ms) {
        if (!take_sample(top))
            return false;
        (top->invocation->options[OPTION_JSON] ? print_json : print_table)(top);
    }
    return true;
}

bool command_top(struct invocation *invocation) {
    const char *const *options = invocation->options;
    struct top top = {invocation, .fills_screen = isatty(STDOUT_FILENO) && !options[OPTION_JSON] &&
                                                  !options[OPTION_TIMES]};
    uint64_t count = top.fills_screen ? UINT64_MAX : 1;
    double interval_s = 1;
    if (!invocation_count(invocation, OPTION_TIMES, 1, &count) ||
        !invocation_seconds(invocation, OPTION_INTERVAL, 0.01, 86400, &interval_s) ||
        !invocation_connect(invocation))
        return false;
    if (top.fills_screen) {
        stop_catch();
        enter_screen(&top);
    }
    const bool ok = print_tables(&top, count, (int)(interval_s * 1000));
    if (top.fills_screen)
        leave_screen(&top);
    simd_message_free(top.before.list);
    simd_message_free(top.now.list);
    return ok;
}
