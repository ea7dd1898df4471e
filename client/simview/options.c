#include "client/simview/options.h"

#include "client/common/output.h"
#include "client/lib/failure.h"
#include "client/lib/number.h"

#include <ctype.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MAX_SIDE = 8192, MAX_COUNT = 999999 };

void options_print_help(void) {
    puts("Usage: simview WORLD [OPTIONS]\n"
         "\n"
         "Shows a world in a window. With --png or --video it draws to files, and needs no display.\n"
         "\n"
         "Options:\n"
         "      --png FILE           the picture to write; - is standard output\n"
         "      --video FILE         a video for ffmpeg to write, such as flag.mp4 or flag.gif\n"
         "      --frames N           draw a sequence: flag.png becomes flag.000001.png and so on\n"
         "      --every N            steps from one picture to the next (1)\n"
         "      --follow             wait for a paused world's steps, instead of stepping it\n"
         "      --strain             colour cloth by its strain\n"
         "      --size WxH           in pixels (1280x720)\n"
         "      --azimuth DEGREES    where the camera stands around the scene (30)\n"
         "      --elevation DEGREES  and how high (20)\n"
         "      --zoom FACTOR        above 1 is closer than what just fits (1)\n"
         "      --eye X,Y,Z          a place for the camera, instead of those three\n"
         "      --target X,Y,Z       the point to look at (the middle of the scene)\n"
         "      --fov DEGREES        vertical field of view (30, or 75 for a scope)\n"
         "      --scope COLLIDER     look from it along its -z, by a headlight, as an endoscope does\n"
         "      --up x|y|z           the axis that points up (y)\n"
         "      --opacity PER_METRE  extinction by smoke of density 1 (chosen to suit the frame)\n"
         "      --socket PATH        the daemon's socket, if not $SIMD_SOCKET or the default\n"
         "      --json               print the step, and the camera and opacity that were used\n"
         "  -h, --help               show this help\n"
         "      --version            show the version\n"
         "\n"
         "In the window:\n"
         "  left drag                pull the cloth under the mouse, or else orbit\n"
         "  right drag               orbit\n"
         "  middle or shift drag     pan\n"
         "  wheel                    zoom\n"
         "  space                    pause or resume\n"
         "  period or right arrow    take one step\n"
         "  s                        show strain\n"
         "  f                        frame the scene again\n"
         "  q or escape              quit\n"
         "\n"
         "Examples:\n"
         "  simview flag\n"
         "  simview flag --png flag.png --size 1920x1080 --azimuth -40\n"
         "  simview flag --video flag.mp4 --frames 150 --every 2");
}

// Exactly `count` of them, each within the bounds.
static bool read_numbers(const char *text, const char *separators, int count, double least, double most,
                         vec *numbers) {
    for (int i = 0; i < count; i++) {
        text += strspn(text, " ");
        const size_t bytes = strcspn(text, separators);
        double number;
        if (!number_read(text, bytes, &number) || number < least || number > most ||
            (text[bytes] == '\0') != (i == count - 1))
            return false;
        (*numbers)[i] = (float)number;
        text += bytes + 1;
    }
    return true;
}

static bool read_number(const char *name, double least, double most, float *number,
                        struct simd_error *error) {
    vec numbers = {0};
    if (!read_numbers(optarg, "", 1, least, most, &numbers))
        return FAILURE(error, ERROR_INVALID, "--%s takes a number from %g to %g, not '%s'", name, least, most,
                       optarg);
    *number = numbers[0];
    return true;
}

static bool read_count(const char *name, int *count, struct simd_error *error) {
    vec numbers = {0};
    if (!read_numbers(optarg, "", 1, 1, MAX_COUNT, &numbers) || numbers[0] != floorf(numbers[0]))
        return FAILURE(error, ERROR_INVALID, "--%s takes a whole number from 1 to %d, not '%s'", name,
                       MAX_COUNT, optarg);
    *count = (int)numbers[0];
    return true;
}

static bool read_point(const char *name, vec *point, struct simd_error *error) {
    return read_numbers(optarg, ",", 3, -1e9, 1e9, point) ||
           FAILURE(error, ERROR_INVALID, "--%s takes a point such as 0,1.5,-2, not '%s'", name, optarg);
}

static bool read_size(struct options *options, struct simd_error *error) {
    vec size = {0};
    if (strchr(optarg, '.') || !read_numbers(optarg, "xX", 2, 1, MAX_SIDE, &size))
        return FAILURE(error, ERROR_INVALID, "--size takes WxH, each from 1 to %d, not '%s'", MAX_SIDE,
                       optarg);
    options->width = (int)size[0];
    options->height = (int)size[1];
    return true;
}

static bool read_axis(vec *axis, struct simd_error *error) {
    *axis = (vec){!strcasecmp(optarg, "x") ? 1.0f : 0, !strcasecmp(optarg, "y") ? 1.0f : 0,
                  !strcasecmp(optarg, "z") ? 1.0f : 0};
    return vec_length(*axis) > 0 || FAILURE(error, ERROR_INVALID, "--up takes x, y or z, not '%s'", optarg);
}

enum {
    PNG = 256,
    VIDEO,
    FRAMES,
    EVERY,
    FOLLOW,
    STRAIN,
    SIZE,
    AZIMUTH,
    ELEVATION,
    ZOOM,
    EYE,
    TARGET,
    FOV,
    SCOPE,
    UP,
    OPACITY,
    SOCKET,
    JSON,
    VERSION
};

static bool read_option(struct options *options, int option, const char *word, struct simd_error *error) {
    switch (option) {
    case PNG:
        options->png = optarg;
        return true;
    case VIDEO:
        options->video = optarg;
        return true;
    case FRAMES:
        return read_count("frames", &options->frames, error);
    case EVERY:
        return read_count("every", &options->every, error);
    case FOLLOW:
        return options->follow = true;
    case STRAIN:
        return options->style.shows_strain = true;
    case SIZE:
        return read_size(options, error);
    case AZIMUTH:
        return read_number("azimuth", -1e6, 1e6, &options->azimuth, error);
    case ELEVATION:
        return read_number("elevation", -90, 90, &options->elevation, error);
    case ZOOM:
        return read_number("zoom", 0.01, 100, &options->zoom, error);
    case EYE:
        return options->has_eye = read_point("eye", &options->eye, error);
    case TARGET:
        return options->has_target = read_point("target", &options->target, error);
    case FOV:
        return read_number("fov", 1, 160, &options->fov, error);
    case SCOPE:
        options->style.scope = optarg;
        return true;
    case UP:
        return read_axis(&options->style.up, error);
    case OPACITY:
        return read_number("opacity", 1e-12, 1e12, &options->style.opacity, error);
    case SOCKET:
        options->socket = optarg;
        return true;
    case JSON:
        return options->json = true;
    case 'h':
        return options->help = true;
    case VERSION:
        return options->version = true;
    case ':':
        return FAILURE(error, ERROR_INVALID, "%s needs a value", word);
    default:
        return FAILURE(error, ERROR_INVALID, "unknown option %s", word);
    }
}

// A name with no extension, such as a pipe's, promises no format.
static bool suits_png(const char *path) {
    const char *dot = strrchr(path, '.');
    return !dot || !isalpha((unsigned char)dot[1]) || strchr(dot, '/') || strcasecmp(dot, ".png") == 0;
}

static bool check_outputs(const struct options *options, struct simd_error *error) {
    if (options->png && !suits_png(options->png))
        return FAILURE(error, ERROR_INVALID, "--png writes only PNG, so end its name in .png, not %s",
                       strrchr(options->png, '.'));
    if (options->png && options->video)
        return FAILURE(error, ERROR_INVALID, "give --png or --video, not both");
    if (options->frames == 0 && (options->video || options->follow || options->every > 1))
        return FAILURE(error, ERROR_INVALID, "say how many pictures to draw, with --frames N");
    if (options->frames > 0 && !options->png && !options->video)
        return FAILURE(error, ERROR_INVALID, "say where the pictures go, with --png FILE or --video FILE");
    return !options->json || !options->png || !output_is_standard(options->png) ||
           FAILURE(error, ERROR_INVALID, "--json and --png %s would both write to standard output",
                   options->png);
}

bool options_read(struct options *options, int argc, char **argv, struct simd_error *error) {
    static const struct option known[] = {
        {"png", required_argument, NULL, PNG},
        {"video", required_argument, NULL, VIDEO},
        {"frames", required_argument, NULL, FRAMES},
        {"every", required_argument, NULL, EVERY},
        {"follow", no_argument, NULL, FOLLOW},
        {"strain", no_argument, NULL, STRAIN},
        {"size", required_argument, NULL, SIZE},
        {"azimuth", required_argument, NULL, AZIMUTH},
        {"elevation", required_argument, NULL, ELEVATION},
        {"zoom", required_argument, NULL, ZOOM},
        {"eye", required_argument, NULL, EYE},
        {"target", required_argument, NULL, TARGET},
        {"fov", required_argument, NULL, FOV},
        {"scope", required_argument, NULL, SCOPE},
        {"up", required_argument, NULL, UP},
        {"opacity", required_argument, NULL, OPACITY},
        {"socket", required_argument, NULL, SOCKET},
        {"json", no_argument, NULL, JSON},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, VERSION},
        {0},
    };
    *options = (struct options){.width = 1280,
                                .height = 720,
                                .every = 1,
                                .style.up = {0, 1, 0},
                                .azimuth = 30,
                                .elevation = 20,
                                .zoom = 1};
    for (int option; (option = getopt_long(argc, argv, ":h", known, NULL)) != -1;)
        if (!read_option(options, option, argv[optind - 1], error))
            return false;
    if (options->help || options->version)
        return true;
    if (argc - optind != 1)
        return FAILURE(error, ERROR_INVALID, "name one world");
    options->world = argv[optind];
    if (options->fov == 0)
        options->fov = options->style.scope ? 75 : 30;
    if (!check_outputs(options, error))
        return false;
    return !options->has_eye || !options->has_target || vec_length(options->eye - options->target) > 0 ||
           FAILURE(error, ERROR_INVALID, "--eye and --target are the same point");
}

struct camera options_camera(const struct options *options, const struct stage *stage, float aspect) {
    const vec to_eye = camera_orbit(options->style.up, options->azimuth, options->elevation);
    struct camera camera = camera_fit(stage, to_eye, options->fov, aspect);
    const vec offset = (camera.eye - camera.target) / options->zoom;
    if (options->has_target || options->has_eye)
        camera.target = options->has_target ? options->target : stage->centre;
    camera.eye = options->has_eye ? options->eye : camera.target + offset;
    if (vec_length(camera.eye - camera.target) == 0)
        camera.target -= offset;
    return camera;
}

void options_print_view(uint64_t step, const struct stage *stage, const struct camera *camera) {
    const vec eye = camera->eye, target = camera->target;
    printf("{\"step\": %" PRIu64
           ", \"eye\": [%.9g, %.9g, %.9g], \"target\": [%.9g, %.9g, %.9g], \"opacity\": %.9g}\n",
           step, eye[0], eye[1], eye[2], target[0], target[1], target[2], stage->smoke.opacity);
}
