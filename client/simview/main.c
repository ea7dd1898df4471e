#include "client/common/newest.h"
#include "client/common/terminal.h"
#include "client/lib/failure.h"
#include "client/simview/headless.h"
#include "client/simview/options.h"
#include "client/simview/renderer.h"

#include <inttypes.h>
#include <stdlib.h>

static bool save_picture(const struct options *options, const struct stage *stage,
                         const struct camera *camera, struct simd_error *error) {
    struct headless headless;
    if (!headless_open(&headless, options->width, options->height, error))
        return false;
    struct renderer renderer = {0};
    const bool ok = renderer_init(&renderer, error) &&
                    renderer_draw(&renderer, stage, camera, headless.framebuffer, options->width,
                                  options->height, error) &&
                    headless_save(&headless, options->png, error);
    renderer_destroy(&renderer);
    headless_close(&headless);
    return ok;
}

static void print_settings(const struct simd_frame *frame, const struct stage *stage,
                           const struct camera *camera) {
    const vec eye = camera->eye, target = camera->target;
    printf("{\"step\": %" PRIu64
           ", \"eye\": [%.9g, %.9g, %.9g], \"target\": [%.9g, %.9g, %.9g], \"opacity\": %.9g}\n",
           frame->step, eye[0], eye[1], eye[2], target[0], target[1], target[2], stage->smoke.opacity);
}

static bool draw_frame(const struct options *options, const struct simd_frame *frame,
                       struct simd_error *error) {
    struct stage stage = {0};
    bool ok = stage_set(&stage, frame, options->up, options->opacity) || FAILURE_OUT_OF_MEMORY(error);
    if (ok) {
        const struct camera camera = options_camera(options, &stage);
        ok = save_picture(options, &stage, &camera, error);
        if (ok && options->json)
            print_settings(frame, &stage, &camera);
    }
    stage_destroy(&stage);
    return ok;
}

static bool draw_world(const struct options *options, struct simd_error *error) {
    struct simd_client *client = simd_connect(options->socket, error);
    struct simd_reader *reader = client ? simd_reader_open(client, options->world, error) : NULL;
    simd_disconnect(client);
    const struct simd_frame *frame = reader ? newest_frame(reader, error) : NULL;
    const bool ok = frame && draw_frame(options, frame, error);
    simd_reader_close(reader);
    return ok;
}

int main(int argc, char **argv) {
    struct options options;
    struct simd_error error;
    if (!options_read(&options, argc, argv, &error)) {
        terminal_complain("%s", error.message);
        fputs("Try `simview --help`.\n", stderr);
        return EXIT_MISUSE;
    }
    if (options.help) {
        options_print_help();
    } else if (options.version) {
        printf("simview %s\n", simd_version());
    } else if (!draw_world(&options, &error)) {
        terminal_complain("%s", error.message);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
