// `simctl save` and `simctl restore`.
#include "client/common/json.h"
#include "client/common/output.h"
#include "client/simctl/command.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

// The file is on the disk before it replaces an older one. A pipe cannot be synced, and needs no syncing.
bool command_save(struct invocation *invocation) {
    struct simd_error *error = &invocation->error;
    const char *path = invocation->operands[1];
    if (output_is_standard(path) && isatty(STDOUT_FILENO))
        return MISUSE(invocation, "a snapshot is binary, and standard output is a terminal");
    struct output output;
    if (!invocation_connect(invocation) || !output_open(&output, path, error))
        return false;
    const int descriptor = fileno(output.stream);
    const bool is_saved = simd_save(invocation->client, invocation->operands[0], descriptor, error) &&
                          (!output.temporary || fsync(descriptor) == 0 ||
                           FAILURE(error, ERROR_UNAVAILABLE, "cannot write %s: %m", path));
    if (!output_close(&output, is_saved, error))
        return false;
    if (invocation->options[OPTION_JSON] && !output_is_standard(path))
        json_print(NULL, JSON_ONE_LINE);
    return true;
}

bool command_restore(struct invocation *invocation) {
    struct simd_error *error = &invocation->error;
    const char *path = invocation->operands[0], *backend = invocation->options[OPTION_BACKEND];
    if (backend && (strlen(backend) > 16 || backend[strspn(backend, "abcdefghijklmnopqrstuvwxyz")]))
        return MISUSE(invocation, "--backend takes a backend's name, such as cpu, not '%s'", backend);
    char arguments[64];
    snprintf(arguments, sizeof arguments, "{replace: %s, backend: %s}",
             invocation->options[OPTION_REPLACE] ? "true" : "false", backend ? backend : "null");
    if (!invocation_connect(invocation))
        return false;
    const int descriptor = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return FAILURE(error, errno == ENOENT ? ERROR_NOT_FOUND : ERROR_UNAVAILABLE, "cannot read %s: %m",
                       path);
    invocation->reply =
        simd_restore(invocation->client, descriptor, invocation->options[OPTION_NAME], arguments, error);
    close(descriptor);
    if (invocation->reply)
        invocation_show(invocation, invocation->reply->value);
    else
        failure_prefix(error, "%s: ", path);
    return invocation->reply != NULL;
}
