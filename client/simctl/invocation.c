// What simctl's commands share: reading options' values, and calling the daemon.
#include "client/common/json.h"
#include "client/lib/connection.h"
#include "client/lib/number.h"
#include "client/simctl/command.h"
#include "proto/schema.h"

#include <inttypes.h>
#include <unistd.h>

// It tries for a second, since a script may have started the daemon just before.
bool invocation_connect(struct invocation *invocation) {
    enum { ATTEMPTS = 100, PAUSE_US = 10000 };
    for (int attempt = 0; attempt < ATTEMPTS && !invocation->client; attempt++) {
        if (attempt > 0)
            usleep(PAUSE_US);
        invocation->client = simd_connect(invocation->options[OPTION_SOCKET], &invocation->error);
    }
    return invocation->client != NULL;
}

bool invocation_set(struct invocation *invocation, const char *key, struct node value) {
    return document_set(&invocation->source.document, &invocation->arguments, key, value, &invocation->error);
}

bool invocation_count(struct invocation *invocation, enum option_id option, uint64_t least, uint64_t *count) {
    const char *text = invocation->options[option];
    if (!text)
        return true;
    *count = strtoull(text, NULL, 10);
    return (*text && !text[strspn(text, "0123456789")] && *count >= least && *count <= (uint64_t)LATEST) ||
           MISUSE(invocation, "--%s takes a whole number from %" PRIu64 " to %g, not '%s'",
                  option_table[option].name, least, LATEST, text);
}

bool invocation_seconds(struct invocation *invocation, enum option_id option, double least, double most,
                        double *seconds) {
    const char *text = invocation->options[option];
    return !text || (number_read(text, strlen(text), seconds) && *seconds >= least && *seconds <= most) ||
           MISUSE(invocation, "--%s takes a number of seconds from %g to %g, such as 0.5, not '%s'",
                  option_table[option].name, least, most, text);
}

bool invocation_ask(struct invocation *invocation, const char *method, const char *source_key) {
    if (!invocation_connect(invocation))
        return false;
    const uint32_t id =
        connection_send(invocation->client, method, &invocation->arguments, &invocation->error);
    simd_message_free(invocation->reply);
    invocation->reply = simd_await(invocation->client, id, -1, &invocation->error);
    if (!invocation->reply)
        source_locate(&invocation->source, source_key, &invocation->error);
    return invocation->reply != NULL;
}

bool invocation_call(struct invocation *invocation, const char *method, const char *source_key) {
    if (!invocation_ask(invocation, method, source_key))
        return false;
    invocation_show(invocation, invocation->reply->value);
    return true;
}

void invocation_show(const struct invocation *invocation, const struct simd_value *result) {
    if (invocation->options[OPTION_JSON])
        json_print(result, JSON_ONE_LINE);
    else if (invocation->command->show)
        invocation->command->show(result);
}
