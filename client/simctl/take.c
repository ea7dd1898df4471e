#include "client/simctl/take.h"

#include "client/common/json.h"
#include "client/common/terminal.h"
#include "client/simctl/show.h"
#include "client/simctl/stop.h"

#include <inttypes.h>
#include <signal.h>

enum { INFO_PATIENCE_MS = 1000 }; // after a failure, which may be that the daemon does not answer

static bool read_formats(struct take *take, const char *list) {
    for (const char *word = list;; word += strcspn(word, ",") + 1) {
        word += strspn(word, " ");
        const size_t bytes = strcspn(word, ",");
        int format = 0;
        while (format < FORMAT_COUNT &&
               (bytes != strlen(format_names[format]) || strncasecmp(word, format_names[format], bytes) != 0))
            format++;
        if (format == FORMAT_COUNT)
            return MISUSE(take->invocation, "unknown format '%.*s'; there are npy, obj, pc2, vtk and vdb",
                          (int)bytes, word);
        take->bake.formats[format] = true;
        if (!word[bytes])
            return true;
    }
}

bool take_plan(struct take *take, struct invocation *invocation) {
    *take = (struct take){.invocation = invocation, .bake.every = 1};
    const char *folder = invocation->options[OPTION_OUT], *formats = invocation->options[OPTION_FORMAT];
    if (!folder || !*folder)
        return MISUSE(invocation, "%s needs --out DIR", invocation->command->name);
    return read_formats(take, formats ? formats : "npy") &&
           invocation_count(invocation, OPTION_STEPS, 1, &take->steps) &&
           invocation_count(invocation, OPTION_SKIP, 0, &take->skip) &&
           invocation_count(invocation, OPTION_EVERY, 1, &take->bake.every) &&
           (take_next(take, 0) || MISUSE(invocation, "--skip and --every leave none of the steps to write"));
}

bool take_begin(struct take *take) {
    struct invocation *invocation = take->invocation;
    stop_catch();
    signal(SIGXFSZ, SIG_IGN); // a file past the size limit is an error like a full disk
    take->progress = progress_start(take->steps);
    return bake_open(&take->bake, invocation->options[OPTION_OUT], invocation->options[OPTION_REPLACE],
                     &invocation->error);
}

uint64_t take_next(const struct take *take, uint64_t step) {
    const uint64_t every = take->bake.every, counted = step > take->skip ? step - take->skip : 0;
    const uint64_t next = take->skip + (counted / every + 1) * every;
    return take->steps == 0 || next <= take->steps ? next : 0;
}

bool take_write(struct take *take, const struct simd_frame *frame) {
    if (!bake_frame(&take->bake, frame, &take->invocation->error))
        return false;
    if (take->bake.frames == 1)
        take->first_step = frame->step;
    take->last_step = frame->step;
    return true;
}

static void print_json_summary(const struct take *take, const struct simd_value *info) {
    fputs("{\"out\": ", stdout);
    json_put_text(take->bake.folder.path, stdout);
    printf(", \"frames\": %" PRIu64 ", \"first_step\": %" PRIu64 ", \"last_step\": %" PRIu64 ", \"files\": {",
           take->bake.frames, take->first_step, take->last_step);
    for (int format = 0; format < FORMAT_COUNT; format++)
        printf("%s\"%s\": %" PRIu64, format ? ", " : "", format_names[format],
               take->bake.file_counts[format]);
    fputs("}, \"warnings\": ", stdout);
    if (info)
        json_put(simd_get(info, "warnings"));
    puts(info ? "}" : "[]}");
}

static void print_summary(const struct take *take) {
    static const char *const subjects[FORMAT_COUNT] = {"field", "cloth", "cloth", "cloth or smoke", "smoke"};
    for (int format = 0; format < FORMAT_COUNT; format++)
        if (take->bake.formats[format] && take->bake.file_counts[format] == 0)
            terminal_complain("warning: nothing was written as %s, because the world had no %s",
                              format_names[format], subjects[format]);
    printf("%" PRIu64 " frame%s, of steps %" PRIu64 " to %" PRIu64 ", in ", take->bake.frames,
           take->bake.frames == 1 ? "" : "s", take->first_step, take->last_step);
    terminal_put(take->bake.folder.path, stdout);
    putchar('\n');
}

bool take_end(struct take *take, const char *world, bool ok) {
    struct invocation *invocation = take->invocation;
    progress_erase(&take->progress);
    bake_close(&take->bake);
    if (!ok && take->bake.frames > 0)
        failure_prefix(&invocation->error, "stopped after the frame of step %" PRIu64 ": ", take->last_step);
    if (ok && take->bake.frames == 0)
        ok = FAILURE(&invocation->error, ERROR_UNAVAILABLE, "it ended before there was a frame to write");
    const uint32_t request = simd_send(invocation->client, "world.info", world, NULL, NULL);
    struct simd_message *reply = simd_await(invocation->client, request, ok ? -1 : INFO_PATIENCE_MS, NULL);
    const struct simd_value *info = reply ? reply->value : NULL;
    show_warnings(info, ok ? "" : invocation->error.message);
    if (ok && invocation->options[OPTION_JSON])
        print_json_summary(take, info);
    else if (ok)
        print_summary(take);
    simd_message_free(reply);
    return ok;
}
