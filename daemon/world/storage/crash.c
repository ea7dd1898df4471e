#include "daemon/world/storage/crash.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS};

static char note_path[PATH_MAX];
static _Atomic uint64_t suspect_id;
static _Atomic int64_t suspect_moves;
static struct sigaction earlier_actions[NSIG];

static void write_note(void) {
    const struct crash_note note = {suspect_id, suspect_moves};
    const int file = open(note_path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    if (file >= 0 && write(file, &note, sizeof note) >= 0)
        close(file);
}

// A fault comes again by itself on return, with its details for the core dump or a sanitizer.
static void on_fatal_signal(int number, siginfo_t *details, void *context) {
    (void)context;
    write_note();
    sigaction(number, &earlier_actions[number], NULL);
    if (details->si_code <= 0 || number == SIGTRAP || number == SIGSYS)
        raise(number);
}

void crash_watch(const struct folder *folder) {
    snprintf(note_path, sizeof note_path, "%s/simd.crashed", folder->path);
    at_quick_exit(write_note);
    const struct sigaction action = {.sa_sigaction = on_fatal_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t k = 0; k < sizeof fatal_signals / sizeof *fatal_signals; k++)
        sigaction(fatal_signals[k], &action, &earlier_actions[fatal_signals[k]]);
}

void crash_suspect(struct crash_note note) {
    suspect_moves = note.moves;
    suspect_id = note.id;
}

bool crash_read_note(struct crash_note *note) {
    const int file = open(note_path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0 || read(file, note, sizeof *note) != sizeof *note)
        *note = (struct crash_note){0};
    if (file >= 0)
        close(file);
    return file >= 0;
}

void crash_remove_note(void) {
    unlink(note_path);
}
