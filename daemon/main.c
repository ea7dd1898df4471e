// simd: the daemon's command line, and the order in which its parts start and stop.
#include "daemon/control/listener.h"
#include "daemon/control/server.h"
#include "daemon/log.h"
#include "daemon/machine.h"
#include "proto/version.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

enum { EXIT_MISUSE = 2, KEEP_GOING = -1 };

static const char usage[] =
    "Usage: simd [OPTION]...\n"
    "Simulates cloth and smoke for the clients of a Unix socket, until SIGTERM or SIGINT.\n"
    "\n"
    "  --socket PATH         default: $SIMD_SOCKET, else $XDG_RUNTIME_DIR/simd/control.sock\n"
    "  --threads N           the most that share one world's step; default: one for each CPU\n"
    "  --state-dir DIR       where worlds outlive the daemon; default: the socket's path plus .state\n"
    "  --no-state            let the worlds end with the daemon\n"
    "  --memory-limit BYTES  for all worlds and messages, as in 500M or 4G; default: half the memory\n"
    "  --group-access        let the daemon's group connect and read frames\n"
    "  --help, --version\n"
    "\n"
    "SIMD_CPU=baseline|avx2|avx512 caps the vector width.\n";

struct options {
    const char *socket, *state_folder;
    uint64_t threads, memory_limit;
    bool group_access, keeps_nothing;
};

// A whole number from 1 to `most`. Each suffix after none stands for another factor of 1024.
static bool read_count(const char *text, const char *suffixes, uint64_t most, uint64_t *count) {
    char *end;
    errno = 0;
    *count = strtoull(text, &end, 10);
    const char *suffix = *end ? strchr(suffixes, toupper((uint8_t)*end)) : NULL;
    const int shift = suffix ? 10 * (int)(suffix - suffixes + 1) : 0;
    if (!isdigit((uint8_t)*text) || errno || end[suffix != NULL] || *count == 0 || *count > most >> shift)
        return false;
    *count <<= shift;
    return true;
}

#define MISUSE(...) (log_line(__VA_ARGS__), EXIT_MISUSE)

// Returns an exit status, or KEEP_GOING.
static int read_option(int letter, struct options *options) {
    switch (letter) {
    case 's':
        options->socket = optarg;
        return KEEP_GOING;
    case 'd':
        options->state_folder = optarg;
        return KEEP_GOING;
    case 'n':
        options->keeps_nothing = true;
        return KEEP_GOING;
    case 'g':
        options->group_access = true;
        return KEEP_GOING;
    case 't':
        return read_count(optarg, "", MAX_THREADS, &options->threads)
                   ? KEEP_GOING
                   : MISUSE("--threads must be from 1 to %d, not \"%s\"", MAX_THREADS, optarg);
    case 'm':
        return read_count(optarg, "KMGT", INT64_MAX, &options->memory_limit)
                   ? KEEP_GOING
                   : MISUSE("--memory-limit must be a number of bytes, as in 500M, not \"%s\"", optarg);
    case 'h':
        return fputs(usage, stdout) < 0;
    case 'v':
        return puts("simd " SIMD_VERSION) < 0;
    default:
        return MISUSE("try simd --help");
    }
}

static int read_options(int argc, char **argv, struct options *options) {
    static const struct option known[] = {{"socket", required_argument, NULL, 's'},
                                          {"threads", required_argument, NULL, 't'},
                                          {"state-dir", required_argument, NULL, 'd'},
                                          {"memory-limit", required_argument, NULL, 'm'},
                                          {"group-access", no_argument, NULL, 'g'},
                                          {"help", no_argument, NULL, 'h'},
                                          {"version", no_argument, NULL, 'v'},
                                          {"no-state", no_argument, NULL, 'n'},
                                          {0}};
    *options = (struct options){.threads = MIN(machine_cpus(), MAX_THREADS),
                                .memory_limit = machine_memory_bytes() / 2};
    int status = KEEP_GOING;
    for (int letter; status == KEEP_GOING && (letter = getopt_long(argc, argv, "h", known, NULL)) != -1;)
        status = read_option(letter, options);
    if (status == KEEP_GOING && optind < argc)
        return MISUSE("unexpected argument \"%s\"; try simd --help", argv[optind]);
    if (status == KEEP_GOING && options->keeps_nothing && options->state_folder)
        return MISUSE("give --state-dir or --no-state, not both");
    return status;
}

// Each busy world and each connection holds a descriptor, and the usual soft limit is only 1,024.
static void raise_descriptor_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static bool listen_and_serve(struct server *server, const struct options *options, struct error *error) {
    struct listener listener;
    if (!listener_open(&listener, options->socket, options->group_access, error))
        return false;
    const char *socket_path = listener.address.socket.sun_path;
    const bool has_place = options->state_folder || socket_path[0]; // an abstract socket lies in no folder
    struct folder state, *folder = has_place && !options->keeps_nothing ? &state : NULL;
    bool ok = !folder || folder_open(folder, options->state_folder, socket_path, error);
    if (ok) {
        segment_clear_stale();
        log_line("serving at %s", socket_path);
        ok = server_run(server, listener.socket, folder, error);
    }
    if (ok && folder && folder->unstored_count > 0)
        ok = FAIL(error, ERROR_UNAVAILABLE, "not every world could be stored in %s", folder->path);
    if (folder)
        folder_close(folder);
    listener_remove(&listener);
    return ok;
}

int main(int argc, char **argv) {
    struct options options;
    const int status = read_options(argc, argv, &options);
    if (status != KEEP_GOING)
        return status;
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); // a segment past the limit on file size refuses its world
    raise_descriptor_limit();
    // glibc would raise these as large blocks are freed, and the holes that building a cloth leaves in the
    // threads' heaps would then be a twentieth of its memory.
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    mallopt(M_TRIM_THRESHOLD, 2 << 20);
    // If a sanitizer or another allocator replaces malloc(), the first trim sets up glibc's heap, with no
    // lock. So it must not be left to the worlds' threads.
    malloc_trim(0);

    struct error error;
    struct resources resources = {.budget.limit = options.memory_limit, .group_reads = options.group_access};
    resources.backends = backends_create((int)options.threads, getenv("SIMD_CPU"), &error);
    if (!resources.backends) {
        log_line("%s", error.message);
        return error.code == ERROR_INVALID ? EXIT_MISUSE : EXIT_FAILURE;
    }
    struct server *server = server_create(&resources, &error);
    const bool ok = server && listen_and_serve(server, &options, &error);
    if (!ok)
        log_line("%s", error.message);
    if (server && server_has_stragglers(server))
        _exit(ok ? EXIT_SUCCESS : EXIT_FAILURE);
    server_destroy(server);
    backends_destroy(resources.backends);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
