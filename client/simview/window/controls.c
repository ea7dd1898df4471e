#include "client/simview/window/controls.h"

#include "client/simview/window/strain_fields.h"

static const float ORBIT_DEGREES_PER_HEIGHT = 180, DISTANCE_PER_NOTCH = 0.88f;

// Through the middle of a pixel.
static vec ray_at(const struct viewer *viewer, int x, int y) {
    const float width = (float)viewer->window.width, height = (float)viewer->window.height;
    const vec point = {(2 * (float)x + 1 - width) / height, (height - 2 * (float)y - 1) / height};
    return camera_ray(&viewer->camera, camera_up(&viewer->stage), point);
}

static void begin_gesture(struct viewer *viewer, const SDL_MouseButtonEvent *press) {
    viewer->button = press->button;
    if (press->button == SDL_BUTTON_MIDDLE || (SDL_GetModState() & KMOD_SHIFT))
        viewer->gesture = GESTURE_PAN;
    else if (press->button == SDL_BUTTON_LEFT &&
             grip_take(&viewer->grip, &viewer->remote, &viewer->frames, viewer->camera.eye,
                       ray_at(viewer, press->x, press->y)))
        viewer->gesture = GESTURE_GRIP;
    else
        viewer->gesture = GESTURE_ORBIT;
}

static void end_gesture(struct viewer *viewer) {
    grip_release(&viewer->grip, &viewer->remote);
    viewer->gesture = GESTURE_NONE;
}

static void move_mouse(struct viewer *viewer, const SDL_MouseMotionEvent *motion) {
    struct camera *camera = &viewer->camera;
    const vec ray = ray_at(viewer, motion->x, motion->y);
    if (viewer->gesture == GESTURE_GRIP) {
        grip_aim(&viewer->grip, camera->eye, ray);
    } else if (viewer->gesture == GESTURE_ORBIT) {
        const float degrees = ORBIT_DEGREES_PER_HEIGHT / (float)viewer->window.height;
        camera_turn(camera, viewer->stage.style.up, -degrees * (float)motion->xrel,
                    degrees * (float)motion->yrel);
        viewer->must_draw = true;
    } else if (viewer->gesture == GESTURE_PAN) {
        const vec last_ray = ray_at(viewer, motion->x - motion->xrel, motion->y - motion->yrel);
        const vec shift = (last_ray - ray) * vec_length(camera->target - camera->eye);
        camera->eye += shift;
        camera->target += shift;
        viewer->must_draw = true;
    }
}

// Asks the world, since the state on screen can be a moment old.
static void toggle_pause(struct remote *remote) {
    struct simd_message *info = remote_await(remote, remote_send(remote, "world.info", "{}"));
    if (info)
        remote_send(remote,
                    strcmp(simd_text(simd_get(info->value, "state")), "running") == 0 ? "world.pause"
                                                                                      : "world.resume",
                    "{}");
    simd_message_free(info);
    remote->next_info_ns = 0;
}

static void toggle_strain(struct viewer *viewer) {
    viewer->must_ask_strain = viewer->stage.style.shows_strain = !viewer->stage.style.shows_strain;
    if (!viewer->must_ask_strain)
        strain_withdraw(&viewer->strain_fields, &viewer->remote);
    viewer->staged_ns = -1;
}

// Only stepping repeats while its key is held, and no faster than the world can follow.
static void press_key(struct viewer *viewer, const SDL_KeyboardEvent *press) {
    const SDL_Keycode key = press->keysym.sym;
    if (key == SDLK_PERIOD || key == SDLK_RIGHT) {
        if (press->repeat && viewer->remote.step_id != 0)
            return;
        viewer->remote.step_id = remote_send(&viewer->remote, "world.step", "{}");
    } else if (press->repeat) {
        return;
    } else if (key == SDLK_SPACE) {
        toggle_pause(&viewer->remote);
    } else if (key == SDLK_s) {
        toggle_strain(viewer);
    }
    viewer->must_frame |= key == SDLK_f;
    viewer->must_quit |= key == SDLK_q || key == SDLK_ESCAPE;
}

void controls_handle(struct viewer *viewer, const SDL_Event *event) {
    switch (event->type) {
    case SDL_QUIT: // also on SIGINT and SIGTERM
        viewer->must_quit = true;
        break;
    case SDL_WINDOWEVENT:
        if (event->window.event == SDL_WINDOWEVENT_FOCUS_LOST)
            end_gesture(viewer);
        viewer->must_draw |= event->window.event == SDL_WINDOWEVENT_EXPOSED ||
                             event->window.event == SDL_WINDOWEVENT_SIZE_CHANGED;
        break;
    case SDL_KEYDOWN:
        press_key(viewer, &event->key);
        break;
    case SDL_MOUSEBUTTONDOWN:
        if (viewer->gesture == GESTURE_NONE)
            begin_gesture(viewer, &event->button);
        break;
    case SDL_MOUSEBUTTONUP:
        if (event->button.button == viewer->button)
            end_gesture(viewer);
        break;
    case SDL_MOUSEMOTION:
        move_mouse(viewer, &event->motion);
        break;
    case SDL_MOUSEWHEEL:
        if (viewer->gesture != GESTURE_GRIP)
            camera_dolly(&viewer->camera, powf(DISTANCE_PER_NOTCH, (float)event->wheel.y));
        viewer->must_draw = true;
        break;
    default:
        break;
    }
}
