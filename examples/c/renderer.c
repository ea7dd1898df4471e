// A complete render loop. It draws a cloth from the front with SDL2, and the arrow keys turn the wind.
//
//     cc renderer.c -o renderer $(pkg-config --cflags --libs simd-client sdl2)
//     ./renderer WORLD CLOTH [FRAMES]
#include <SDL.h>
#include <simd/client.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 720, PIXELS_PER_METRE = 200 };

static const void *find(const struct simd_frame *frame, const char *cloth, const char *kind, uint32_t *rows) {
    char name[sizeof frame->fields->name];
    snprintf(name, sizeof name, "%s.%s", cloth, kind);
    const struct simd_field *field = frame ? simd_find(frame, name) : NULL;
    *rows = field ? field->shape[0] : 0;
    return field ? field->data : NULL;
}

// Looks the fields up in each frame, since a patch can remove the cloth and a cut adds to it.
static uint32_t draw(SDL_Renderer *renderer, const struct simd_frame *frame, const char *cloth) {
    uint32_t count;
    const float(*positions)[3] = (const float(*)[3])find(frame, cloth, "positions", &count);
    const float(*normals)[3] = (const float(*)[3])find(frame, cloth, "normals", &count);
    const uint32_t(*triangles)[3] = (const uint32_t(*)[3])find(frame, cloth, "triangles", &count);
    SDL_SetRenderDrawColor(renderer, 30, 35, 45, 255);
    SDL_RenderClear(renderer);
    for (uint32_t triangle = 0; triangle < count; triangle++) {
        SDL_Vertex corners[3];
        for (int corner = 0; corner < 3; corner++) {
            const uint32_t vertex = triangles[triangle][corner];
            const float x = SIDE * 0.4f + PIXELS_PER_METRE * positions[vertex][0];
            const float y = SIDE * 0.8f - PIXELS_PER_METRE * positions[vertex][1];
            const Uint8 light = (Uint8)(60 + 190 * SDL_fabsf(normals[vertex][2]));
            corners[corner] = (SDL_Vertex){.position = {x, y}, .color = {light, light / 4, light / 5, 255}};
        }
        SDL_RenderGeometry(renderer, NULL, corners, 3, NULL, 0);
    }
    SDL_RenderPresent(renderer);
    return count;
}

// No call here blocks: replies are picked up whenever they have come. False once the user has quit.
static bool steer(struct simd_client *client, const char *world) {
    for (struct simd_message *reply; simd_receive(client, &reply, NULL) > 0; simd_message_free(reply))
        if (reply->error)
            fprintf(stderr, "%s\n", reply->error->message);
    for (SDL_Event event; SDL_PollEvent(&event);) {
        if (event.type == SDL_QUIT)
            return false;
        if (event.type == SDL_KEYDOWN && event.key.keysym.sym == SDLK_LEFT)
            simd_send(client, "world.update", world, "{over: 1, patch: {air: {wind: [-6, 0, 1]}}}", NULL);
        if (event.type == SDL_KEYDOWN && event.key.keysym.sym == SDLK_RIGHT)
            simd_send(client, "world.update", world, "{over: 1, patch: {air: {wind: [6, 0, 1]}}}", NULL);
    }
    return true;
}

int main(int argc, char **argv) {
    if (argc < 3) {
        fputs("Usage: renderer WORLD CLOTH [FRAMES]\n", stderr);
        return 2;
    }
    struct simd_error error;
    struct simd_client *client = simd_connect(NULL, &error);
    struct simd_reader *reader = client ? simd_reader_open(client, argv[1], &error) : NULL;
    SDL_Window *window = reader ? SDL_CreateWindow(argv[1], 0, 0, SIDE, SIDE, 0) : NULL;
    SDL_Renderer *renderer = window ? SDL_CreateRenderer(window, -1, SDL_RENDERER_PRESENTVSYNC) : NULL;

    const long most = argc > 3 ? strtol(argv[3], NULL, 10) : -1;
    long drawn = 0;
    uint32_t triangles = 0;
    enum simd_status status = renderer ? SIMD_SAME : SIMD_FAILED;
    for (; status != SIMD_FAILED && drawn != most && steer(client, argv[1]); drawn++) {
        const struct simd_frame *frame; // the last good one, even while the daemon is away
        status = simd_read(reader, &frame, &error);
        triangles = draw(renderer, frame, argv[2]);
    }
    if (status == SIMD_FAILED)
        fprintf(stderr, "%s\n", reader && !renderer ? SDL_GetError() : error.message);
    else
        printf("Drew %ld frames, the last with %u triangles\n", drawn, triangles);

    SDL_DestroyRenderer(renderer);
    SDL_DestroyWindow(window);
    SDL_Quit();
    simd_reader_close(reader);
    simd_disconnect(client);
    return status == SIMD_FAILED;
}
