// Light, shadow and smoke, for the fragment shaders. Colours are linear.
uniform highp sampler2DArrayShadow sun_shadow;
uniform highp sampler2DArrayShadow sky_shadows;
uniform highp sampler3D smoke_density;
uniform highp sampler3D smoke_flame;
uniform highp sampler3D smoke_light; // square roots of the shares of sun, sky and lamp that reach a place

const vec3 SUN = vec3(1.0, 0.91, 0.78) * 1.55;
const vec3 SKY = vec3(0.66, 0.78, 1.0) * 0.62;
const vec3 SMOKE_ALBEDO = vec3(0.8);
const int MAX_STEPS = 256;

// Interleaved gradient noise: even over any few pixels, so jitter reads as smooth.
float noise() {
    return fract(52.9829189 * fract(dot(gl_FragCoord.xy, vec2(0.06711056, 0.00583715))));
}

// 1 where a light reaches the point. Shadows fade out towards the edge of their map.
float reach(highp sampler2DArrayShadow maps, int layer, vec3 clip) {
    vec3 place = clip * 0.5 + 0.5;
    float lit = texture(maps, vec4(place.xy, float(layer), min(place.z, 1.0)));
    return mix(lit, 1.0, smoothstep(0.85, 1.0, max(abs(clip.x), abs(clip.y))));
}

float sun_reach(vec3 point) {
    return reach(sun_shadow, 0, (to_shadow[0] * vec4(point, 1.0)).xyz);
}

float sky_reach(int light, vec3 point) {
    return reach(sky_shadows, light - 1, (to_shadow[light] * vec4(point, 1.0)).xyz);
}

vec3 in_smoke_box(vec3 point) {
    return (point - smoke_low.xyz) / (smoke_high.xyz - smoke_low.xyz);
}

float extinction(vec3 point) {
    return smoke_high.w * textureLod(smoke_density, in_smoke_box(point), 0.0).r;
}

// Where a ray enters the smoke's box, and how far it goes in there before `limit`.
vec2 smoke_span(vec3 from, vec3 direction, float limit) {
    vec3 slowness = 1.0 / mix(direction, vec3(1e-9), equal(direction, vec3(0.0)));
    vec3 to_low = (smoke_low.xyz - from) * slowness, to_high = (smoke_high.xyz - from) * slowness;
    vec3 near = min(to_low, to_high), far = max(to_low, to_high);
    float enter = max(max(near.x, near.y), max(near.z, 0.0));
    float leave = min(min(far.x, far.y), min(far.z, limit));
    return vec2(enter, smoke_high.w > 0.0 ? max(leave - enter, 0.0) : 0.0);
}

int steps_through(float span, float stride) {
    return min(int(ceil(span / (smoke_low.w * stride))), MAX_STEPS);
}

// The optical depth of the smoke from a point outwards.
float smoke_depth(vec3 from, vec3 direction, float range, float stride, float jitter) {
    vec2 span = smoke_span(from, direction, range);
    int steps = steps_through(span.y, stride);
    float step_length = span.y / float(max(steps, 1)), sum = 0.0;
    for (int i = 0; i < steps; i++)
        sum += extinction(from + direction * (span.x + (float(i) + jitter) * step_length));
    return sum * step_length;
}

// Before any smoke dims it.
vec3 lamplight(vec3 point) {
    vec3 to_lamp = lamp.xyz - point;
    return lamp_light.rgb / (dot(to_lamp, to_lamp) + lamp.w * lamp.w);
}

// The optical depth of the smoke between a point and the lamp's rim.
float depth_to_lamp(vec3 from, float stride, float jitter) {
    vec3 to_lamp = lamp.xyz - from;
    float range = length(to_lamp) - (1.0 - eye.w) * lamp.w;
    return range > 0.0 && lamp_light.r > 0.0 ? smoke_depth(from, normalize(to_lamp), range, stride, jitter) : 0.0;
}

// From red through orange to yellow as it brightens, like a black body.
vec3 flame_light(float glow) {
    return vec3(3.0 * glow, 0.3 * glow + 0.6 * glow * glow, 0.02 * glow + 0.06 * glow * glow * glow);
}

// What the eye sees of a colour that lies `range` along a ray, by single scattering and Beer's law.
vec3 through_smoke(vec3 colour, vec3 direction, float range) {
    vec2 span = smoke_span(eye.xyz, direction, range);
    int steps = steps_through(span.y, 1.0);
    float step_length = span.y / float(max(steps, 1)), jitter = noise(), clear = 1.0, glow = 0.0;
    vec3 scattered = vec3(0.0), sun = SUN * (1.0 + 0.3 * dot(direction, to_light[0].xyz));
    for (int i = 0; i < steps && clear > 0.004; i++) {
        vec3 point = eye.xyz + direction * (span.x + (float(i) + jitter) * step_length);
        vec4 texel = textureLod(smoke_density, in_smoke_box(point), 0.0); // see struct volume
        vec3 tint = clamp(1.0 - vec3(texel.gb, 1.0 - texel.a) / max(texel.r, 1e-6), 0.0, 1.0);
        float stopped = clear * (1.0 - exp(-smoke_high.w * texel.r * step_length));
        vec3 roots = textureLod(smoke_light, in_smoke_box(point), 0.0).rgb, shares = roots * roots;
        vec3 daylight = lamp_light.w * (sun * shares.x * sun_reach(point) + SKY * shares.y);
        scattered += stopped * tint * (daylight + 0.5 * lamplight(point) * shares.z);
        glow += sqrt(clear) * textureLod(smoke_flame, in_smoke_box(point), 0.0).r * step_length / picture.z;
        clear -= stopped;
    }
    return colour * clear + SMOKE_ALBEDO * scattered / (1.0 + 8.0 * glow) + flame_light(1.3 * pow(glow + 1e-9, 0.7));
}

vec3 backdrop() {
    vec2 from_glow = gl_FragCoord.xy / picture.xy - vec2(0.45, 0.6);
    return lamp_light.w * mix(vec3(0.006, 0.008, 0.014), vec3(0.030, 0.040, 0.062), exp(-3.5 * dot(from_glow, from_glow)));
}

// Rolls highlights off, encodes as sRGB, and dithers so that gradients show no bands.
vec4 to_display(vec3 colour) {
    float from_middle = length(2.0 * gl_FragCoord.xy - picture.xy) / max(picture.x, picture.y);
    colour *= 1.0 - eye.w * smoothstep(0.75, 1.05, from_middle); // a scope's round field of view
    vec3 shown = colour / pow(1.0 + colour * colour * colour, vec3(1.0 / 3.0));
    vec3 encoded = mix(12.92 * shown, 1.055 * pow(shown, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, shown));
    return vec4(encoded + (noise() - 0.5) / 255.0, 1.0);
}
