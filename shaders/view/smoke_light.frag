// Fills one layer of `smoke_light`. Bodies' shadows in sunlight are too sharp for it, and are left out.
uniform float layer; // from 0 to 1

in vec2 screen;
out vec4 roots;

// Light is dimmed faster than sight, which gives shape to smoke that is thin enough to see into. The second
// term stands for light that has scattered many times.
float transmitted(float depth) {
    return 0.88 * exp(-2.4 * depth) + 0.12 * exp(-0.5 * depth);
}

void main() {
    vec3 point = mix(smoke_low.xyz, smoke_high.xyz, vec3(screen * 0.5 + 0.5, layer));
    float sun = transmitted(smoke_depth(point, to_light[0].xyz, 1e9, 1.5, 0.5));
    float sky = 0.0, count = 0.0;
    for (int light = 1; light < LIGHT_COUNT; light += 6) {
        sky += transmitted(smoke_depth(point, to_light[light].xyz, 1e9, 5.0, 0.5)) * sky_reach(light, point);
        count += 1.0;
    }
    float from_lamp = transmitted(0.4 * depth_to_lamp(point, 2.0, 0.5));
    roots = vec4(sqrt(vec3(sun, mix(sky / count, 1.0, 0.1), from_lamp)), 1.0);
}
