#include "client/lib/connection.h"
#include "client/simctl/command.h"
#include "client/simctl/json.h"

bool invocation_connect(struct invocation *invocation) {
    if (!invocation->client)
        invocation->client = simd_connect(invocation->options[OPTION_SOCKET], &invocation->error);
    return invocation->client != NULL;
}

bool invocation_set(struct invocation *invocation, const char *key, struct node value) {
    return document_set(&invocation->source.document, &invocation->arguments, key, value, &invocation->error);
}

bool invocation_call(struct invocation *invocation, const char *method, const char *source_key) {
    if (!invocation_connect(invocation))
        return false;
    const uint32_t id =
        connection_send(invocation->client, method, &invocation->arguments, &invocation->error);
    invocation->reply = simd_await(invocation->client, id, -1, &invocation->error);
    if (!invocation->reply) {
        source_locate(&invocation->source, source_key, &invocation->error);
        return false;
    }
    if (invocation->options[OPTION_JSON])
        json_print(invocation->reply->value, JSON_ONE_LINE);
    else if (invocation->command->show)
        invocation->command->show(invocation->reply->value);
    return true;
}
