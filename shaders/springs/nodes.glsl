// What every shader here begins with. A vertex is a node: it reads itself and its neighbours from
// textures, and transform feedback takes its next record. kernels/springs has the same arithmetic.
precision highp float;
precision highp int;

// Each texture is a flat array, wrapped into rows.
uniform highp sampler2D records, bases;
uniform highp usampler2D link_starts, links, ring_starts, rings;

uniform vec3 gravity;
uniform float brace_damping;
uniform float seconds; // the part of the substep for which this evaluation of the forces stands

// A record. moved.w is the inverse mass, and velocity.w is 0 if a pin holds the node. The probe is where
// forces are evaluated next, and travel and gain add up a substep's change.
const int MOVED = 0, VELOCITY = 1, PROBE_MOVED = 2, PROBE_VELOCITY = 3, TRAVEL = 4, GAIN = 5, REACTION = 6;
const int RECORD_QUADS = 7;
out vec4 out_moved, out_velocity, out_probe_moved, out_probe_velocity, out_travel, out_gain, out_reaction;

// The words of a row of links, for a block of nodes.
const int BLOCK = 16;
const int OTHER = 0, STIFFNESS = BLOCK, REST_LENGTH = 2 * BLOCK, DAMPER = 3 * BLOCK, BRACE = 4 * BLOCK;
const int ROW_WORDS = 5 * BLOCK;

// Rows hold 2 to the power ROW_BITS texels; the daemon defines it.
ivec2 wrapped(int index) {
    return ivec2(index & ((1 << ROW_BITS) - 1), index >> ROW_BITS);
}

vec4 record(int node, int part) {
    return texelFetch(records, wrapped(node * RECORD_QUADS + part), 0);
}

vec4 base(int node) {
    return texelFetch(bases, wrapped(node), 0);
}

int index_at(highp usampler2D table, int word) {
    return int(texelFetch(table, wrapped(word), 0).r);
}

float constant_at(int word) {
    return uintBitsToFloat(texelFetch(links, wrapped(word), 0).r);
}

vec3 spring_force(int node) {
    vec3 own_base = base(node).xyz, own_moved = record(node, PROBE_MOVED).xyz;
    vec3 own_velocity = record(node, PROBE_VELOCITY).xyz, force = vec3(0);
    int end = index_at(link_starts, node / BLOCK + 1);
    for (int row = index_at(link_starts, node / BLOCK); row < end; row++) {
        int link = row * ROW_WORDS + node % BLOCK, other = index_at(links, link + OTHER);
        vec3 span = (base(other).xyz - own_base) + (record(other, PROBE_MOVED).xyz - own_moved);
        vec3 parting = record(other, PROBE_VELOCITY).xyz - own_velocity;
        float apart = length(span), per_length = 1.0 / (apart + 1e-15), brace = constant_at(link + BRACE);
        float tension = constant_at(link + STIFFNESS) * (apart - constant_at(link + REST_LENGTH)) +
                        constant_at(link + DAMPER) * dot(parting, span) * per_length;
        force += span * (tension * per_length + brace) + parting * (brace * brace_damping);
    }
    return force;
}

// A held node has none, and its pin takes the impulse instead. Sets out_reaction.
vec3 spring_acceleration(int node) {
    vec3 force = spring_force(node);
    float inverse_mass = record(node, MOVED).w;
    out_reaction = record(node, REACTION) + vec4(inverse_mass == 0.0 ? force * seconds : vec3(0), 0);
    return inverse_mass == 0.0 ? vec3(0) : gravity + force * inverse_mass;
}

// Writes a record that lies between substeps, but for its reaction.
void settle(vec4 moved, vec4 velocity) {
    out_moved = out_probe_moved = moved;
    out_velocity = out_probe_velocity = velocity;
    out_travel = out_gain = vec4(0);
}
