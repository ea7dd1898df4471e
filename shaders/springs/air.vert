// Drag and lift over one round, as blow_air in kernels/cloth/rings.h.
uniform vec3 wind;
uniform float viscous_speed;
uniform vec3 drag;     // the coefficients across and along the cloth, and half the air's density times seconds
uniform float density; // of the fabric

vec3 position(int node) {
    return base(node).xyz + record(node, MOVED).xyz;
}

vec3 ring_normal(int node) {
    vec3 centre = position(node), sum = vec3(0), previous = vec3(0);
    int end = index_at(ring_starts, node / BLOCK + 1);
    for (int row = index_at(ring_starts, node / BLOCK); row < end; row++) {
        vec3 spoke = position(index_at(rings, row * BLOCK + node % BLOCK)) - centre;
        sum += cross(previous, spoke);
        previous = spoke;
    }
    return sum / (length(sum) + 1e-30);
}

void main() {
    int node = gl_VertexID;
    vec4 velocity = record(node, VELOCITY);
    vec3 normal = ring_normal(node), flow = wind - velocity.xyz;
    vec3 across = normal * dot(flow, normal), along = flow - across;
    vec2 rates = drag.xy * (max(length(flow), viscous_speed) * drag.z / density);
    rates /= max(rates * velocity.w, 1.0);
    vec4 gain = vec4(across * rates.x + along * rates.y, 0);
    settle(record(node, MOVED), velocity + gain * velocity.w);
    out_reaction = record(node, REACTION) + gain * (base(node).w * density * (1.0 - velocity.w));
}
