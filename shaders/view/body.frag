// Shades a surface, and marches through the smoke before it. Marching for each surface, and not once for each
// pixel, keeps smoke exact against the bodies in it, at their anti-aliased edges too.
uniform vec3 front_colour;
uniform vec3 back_colour;
uniform float gloss;  // 0 for matt
uniform float fabric; // 1 for cloth: woven, with a sheen, and light shows through it
uniform float ruling; // how strongly lines are drawn at whole uvs
uniform float fading; // 1 for an endless plane, which fades into the backdrop

in vec3 position;
centroid in vec3 normal;
in vec2 uv;
centroid in float strain; // above 0 where it is shown
centroid in float seam;   // 1 along a seam, and 0 a triangle away
centroid in vec3 covered_position;
out vec4 pixel;

const int SUN_TAPS = 12;
const float PENUMBRA = 0.014;
const float SKY_BLUR = 0.04;
const float GOLDEN_ANGLE = 2.39996323;

// The share of a pixel that stripes cover, for each axis. They lie at whole coordinates.
vec2 stripes(vec2 at, float width) {
    vec2 pixel_size = max(fwidth(at), 1e-4);
    vec2 low = at + 0.5 * (width - pixel_size), high = low + pixel_size;
    return ((floor(high) - floor(low)) * width + min(fract(high), width) - min(fract(low), width)) / pixel_size;
}

vec3 strain_colour() {
    float decades = clamp(log(strain) / log(10.0) + float(STRAIN_DECADES), 0.0, float(STRAIN_DECADES) - 1e-3);
    int below = int(decades);
    return pow(mix(strain_colours[below].rgb, strain_colours[below + 1].rgb, fract(decades)), vec3(2.2));
}

vec3 albedo() {
    vec3 colour = gl_FrontFacing ? front_colour : back_colour;
    vec2 bands = stripes(uv + 0.5, 0.4), threads = stripes(uv, 0.05), lines = stripes(uv, 0.02);
    colour *= 1.0 - fabric * 0.11 * (bands.x + bands.y);
    colour = mix(colour, sqrt(colour), fabric * 0.22 * max(threads.x, threads.y));
    colour *= 1.0 - 0.7 * smoothstep(0.75, 0.9, seam);
    return colour * (1.0 + ruling * max(lines.x, lines.y));
}

// Point `index` of `count` that fill the unit disc evenly. Taps that lie in the surface's own plane need no
// bias for its slope.
vec3 in_disc(mat2x3 plane, int index, int count, float turn) {
    float angle = float(index) * GOLDEN_ANGLE;
    return plane * vec2(cos(angle), sin(angle)) * sqrt((float(index) + turn) / float(count));
}

mat2x3 tangent_plane(vec3 facing, float turn) {
    vec3 across = normalize(cross(facing, abs(facing.y) < 0.9 ? vec3(0, 1, 0) : vec3(1, 0, 0)));
    float angle = 6.2831853 * turn;
    vec3 first = cos(angle) * across + sin(angle) * cross(facing, across);
    return mat2x3(first, cross(facing, first));
}

// Interpolation spreads the smoke behind cloth as far as a cell in front of it, so rays leave that much out.
float smoke_margin(vec3 facing, vec3 direction) {
    return fabric * picture.z / max(abs(dot(facing, direction)), 0.5);
}

// On whichever side of the surface faces the sun.
float sunlight(vec3 facing, mat2x3 plane) {
    vec3 point = covered_position + facing * (dot(facing, to_light[0].xyz) < 0.0 ? -0.5 : 0.5) * PENUMBRA;
    float sum = 0.0;
    for (int i = 0; i < SUN_TAPS; i++)
        sum += sun_reach(point + PENUMBRA * in_disc(plane, i, SUN_TAPS, 0.5));
    vec3 start = covered_position + to_light[0].xyz * smoke_margin(facing, to_light[0].xyz);
    return sum / float(SUN_TAPS) * exp(-smoke_depth(start, to_light[0].xyz, 1e9, 2.0, noise()));
}

// The share of the sky that a surface sees, weighted by Lambert's cosine.
float openness(vec3 facing, mat2x3 plane) {
    vec3 point = covered_position + facing * 0.75 * SKY_BLUR;
    float open = 0.3, all_sky = 0.3;
    for (int light = 1; light < LIGHT_COUNT; light++) {
        float weight = max(dot(facing, to_light[light].xyz), 0.0);
        vec3 offset = in_disc(plane, light * 7 % (LIGHT_COUNT - 1), LIGHT_COUNT - 1, 0.5);
        open += weight * sky_reach(light, point + SKY_BLUR * offset);
        all_sky += weight;
    }
    return open / all_sky;
}

// The share of a light that a surface sends to the eye. Cloth also lets some through.
vec3 reflectance(vec3 colour, vec3 facing, vec3 direction, vec3 to_source) {
    float lambert = dot(facing, to_source);
    float highlight = pow(max(dot(facing, normalize(to_source - direction)), 0.0), mix(8.0, 70.0, gloss));
    return (colour + mix(0.012, 0.35, gloss) * highlight) * max(lambert, 0.0) +
           fabric * 0.4 * sqrt(front_colour * back_colour) * max(-lambert, 0.0);
}

void main() {
    vec3 ray = covered_position - eye.xyz, direction = normalize(ray), sun = to_light[0].xyz;
    vec3 facing = normalize(gl_FrontFacing ? normal : -normal), colour = albedo();
    mat2x3 plane = tangent_plane(facing, noise());

    float grazing = pow(1.0 - min(abs(dot(facing, direction)), 1.0), 3.0);
    colour += fabric * 0.35 * grazing * sqrt(colour); // sheen
    float height = 0.5 + 0.5 * dot(facing, up.xyz);
    vec3 surroundings = mix(vec3(0.20, 0.17, 0.16), SKY, height) * mix(0.12, 1.0, openness(facing, plane));
    vec3 lit = lamp_light.w * (reflectance(colour, facing, direction, sun) * SUN * sunlight(facing, plane) +
                               (colour + 0.3 * gloss * grazing) * surroundings);
    lit += reflectance(colour, facing, direction, normalize(lamp.xyz - covered_position + 1e-9)) *
           lamplight(covered_position) * exp(-0.5 * depth_to_lamp(covered_position, 3.0, noise()));

    if (strain > 0.0) // barely shaded, so that the colour can be read against the legend
        lit = strain_colour() * (0.55 + 0.45 * abs(dot(facing, direction)));

    float remoteness = length(cross(position, facing));
    lit = mix(lit, backdrop(), fading * (1.0 - exp(-0.22 * remoteness * remoteness)));
    pixel = to_display(through_smoke(lit, direction, length(ray) - smoke_margin(facing, direction)));
}
