#include "client/simctl/stop.h"

#include <signal.h>

static volatile sig_atomic_t is_asked;

static void ask(int number) {
    (void)number;
    is_asked = true;
}

void stop_catch(void) {
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (unsigned i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (signal(numbers[i], ask) == SIG_IGN)
            signal(numbers[i], SIG_IGN);
}

bool stop_is_asked(void) {
    return is_asked;
}
