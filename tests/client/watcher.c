// Makes the calls that it is given, each as METHOD WORLD ARGUMENTS with "" for no world, and only then
// receives. It prints a line for each notification that was kept.
#include "client/lib/client.h"

#include <inttypes.h>
#include <stdio.h>

int main(int argc, char **argv) {
    struct simd_error error;
    struct simd_client *client = simd_connect(NULL, &error);
    bool ok = client != NULL;
    for (int i = 1; ok && i + 2 < argc; i += 3) {
        struct simd_message *reply =
            simd_call(client, argv[i], *argv[i + 1] ? argv[i + 1] : NULL, argv[i + 2], &error);
        ok = reply != NULL;
        simd_message_free(reply);
    }
    for (struct simd_message *change; ok && simd_receive(client, &change, NULL) > 0;
         simd_message_free(change))
        printf("%s %s %" PRId64 "\n", simd_text(simd_get(change->value, "world")),
               simd_text(simd_get(change->value, "state")), simd_integer(simd_get(change->value, "step")));
    simd_disconnect(client);
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    return !ok;
}
