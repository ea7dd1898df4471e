#include "client/simview/capture/capture.h"

#include "client/common/newest.h"
#include "client/common/output.h"
#include "client/lib/failure.h"
#include "client/simview/capture/headless.h"
#include "client/simview/capture/video.h"
#include "client/simview/drawing/canvas.h"
#include "client/simview/drawing/renderer.h"
#include "client/simview/window/strain_fields.h"

#include <stdlib.h>
#include <string.h>

enum {
    PATIENCE_MS = 60000, // a large picture takes a software renderer many seconds
    FAULT_CHECK_PERIOD_MS = 200,
};

struct capture {
    const struct options *options;
    struct simd_client *client;
    struct simd_reader *reader;
    const struct simd_frame *frame;
    bool steps_world; // or else it records one that is moved by its clock or by another client
    struct stage stage;
    struct camera camera;
    struct renderer renderer;
    struct canvas canvas;
    struct video video;
};

static bool begin_sequence(struct capture *capture, struct simd_error *error) {
    const struct options *options = capture->options;
    struct simd_message *info = simd_call(capture->client, "world.info", options->world, NULL, error);
    if (!info)
        return false;
    const double rate = simd_number(simd_get(info->value, "rate"));
    capture->steps_world =
        !options->follow && strcmp(simd_text(simd_get(info->value, "state")), "running") != 0;
    simd_message_free(info);
    return (!options->video || video_open(&capture->video, options->video, rate / options->every, error)) &&
           (capture->steps_world || simd_record(capture->reader, PATIENCE_MS, error));
}

static bool step_world(struct capture *capture, struct simd_error *error) {
    char arguments[32];
    snprintf(arguments, sizeof arguments, "{steps: %d}", capture->options->every);
    struct simd_message *reply =
        simd_call(capture->client, "world.step", capture->options->world, arguments, error);
    const bool ok =
        reply && (!simd_bool(simd_get(reply->value, "interrupted")) ||
                  FAILURE(error, ERROR_UNAVAILABLE, "another call stopped the world between two pictures"));
    simd_message_free(reply);
    return ok;
}

static bool read_next(struct capture *capture, struct simd_error *error) {
    bool ok = true;
    while (ok && !simd_wait(capture->reader, FAULT_CHECK_PERIOD_MS)) {
        struct simd_message *info =
            simd_call(capture->client, "world.info", capture->options->world, NULL, NULL);
        ok = newest_may_come(capture->reader, info ? info->value : NULL, error);
        simd_message_free(info);
    }
    return ok && (capture->frame = newest_frame(capture->reader, error));
}

static bool take_frame(struct capture *capture, int picture, struct simd_error *error) {
    const bool is_first = picture == 0;
    if (!is_first && capture->steps_world && !step_world(capture, error))
        return false;
    for (int reads = is_first || capture->steps_world ? 1 : capture->options->every; reads > 0; reads--)
        if (!read_next(capture, error))
            return false;
    const char *cloth = capture->options->style.shows_strain ? strain_missing(capture->frame, NULL) : NULL;
    return !cloth || FAILURE(error, ERROR_INVALID, "--strain needs %.*s.strain in the scene's `publish` list",
                             (int)strcspn(cloth, "."), cloth);
}

// "flag.png" becomes "flag.000001.png". NULL if memory ran out.
static char *numbered(const char *path, int number) {
    const char *dot = strrchr(path, '.');
    const char *extension = dot && strcasecmp(dot, ".png") == 0 ? dot : path + strlen(path);
    char *name;
    return asprintf(&name, "%.*s.%06d%s", (int)(extension - path), path, number,
                    *extension ? extension : ".png") < 0
               ? NULL
               : name;
}

static bool save_picture(const struct capture *capture, int picture, struct simd_error *error) {
    const struct options *options = capture->options;
    if (options->video)
        return canvas_write_png(&capture->canvas, capture->video.stream, options->video, error);
    const bool is_numbered = options->frames > 0 && !output_is_standard(options->png);
    char *path = is_numbered ? numbered(options->png, picture + 1) : strdup(options->png);
    struct output output;
    const bool ok =
        (path || FAILURE_OUT_OF_MEMORY(error)) && output_open(&output, path, error) &&
        output_close(&output, canvas_write_png(&capture->canvas, output.stream, path, error), error);
    free(path);
    return ok;
}

static bool draw_picture(struct capture *capture, int picture, struct simd_error *error) {
    const struct options *options = capture->options;
    if (!stage_set(&capture->stage, capture->frame))
        return FAILURE_OUT_OF_MEMORY(error);
    if (picture == 0)
        capture->camera =
            options_camera(options, &capture->stage, (float)options->width / (float)options->height);
    return camera_ride_scope(&capture->camera, &capture->stage, error) &&
           renderer_draw(&capture->renderer, &capture->stage, &capture->camera, capture->canvas.framebuffer,
                         options->width, options->height, error);
}

static bool draw_pictures(struct capture *capture, struct simd_error *error) {
    const struct options *options = capture->options;
    bool ok = renderer_init(&capture->renderer, error) &&
              canvas_resize(&capture->canvas, options->width, options->height, error) &&
              (options->frames == 0 || begin_sequence(capture, error));
    for (int picture = 0; ok && (picture == 0 || picture < options->frames); picture++)
        ok = take_frame(capture, picture, error) && draw_picture(capture, picture, error) &&
             save_picture(capture, picture, error);
    if (capture->video.stream)
        ok &= video_close(&capture->video, ok || ferror(capture->video.stream) ? error : NULL);
    if (ok && options->json)
        options_print_view(capture->frame->step, &capture->stage, &capture->camera);
    canvas_destroy(&capture->canvas);
    renderer_destroy(&capture->renderer);
    return ok;
}

bool capture_run(const struct options *options, struct simd_error *error) {
    struct capture capture = {.options = options, .stage.style = options->style};
    struct headless headless = {0};
    const bool ok = (capture.client = simd_connect(options->socket, error)) &&
                    (capture.reader = simd_reader_open(capture.client, options->world, error)) &&
                    headless_open(&headless, error) && draw_pictures(&capture, error);
    headless_close(&headless);
    stage_destroy(&capture.stage);
    simd_reader_close(capture.reader);
    simd_disconnect(capture.client);
    return ok;
}
