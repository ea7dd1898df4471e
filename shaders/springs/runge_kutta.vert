// One stage of the midpoint rule or of RK4.
uniform float reach; // seconds from the start of the substep to the next probe; 0 in the last stage

void main() {
    int node = gl_VertexID;
    vec4 acceleration = vec4(spring_acceleration(node), 0), slope = vec4(record(node, PROBE_VELOCITY).xyz, 0);
    vec4 moved = record(node, MOVED), velocity = record(node, VELOCITY);
    vec4 travel = record(node, TRAVEL) + slope * seconds, gain = record(node, GAIN) + acceleration * seconds;
    if (reach == 0.0) {
        settle(moved + travel, velocity + gain);
        return;
    }
    out_moved = moved;
    out_velocity = velocity;
    out_probe_moved = moved + slope * reach;
    out_probe_velocity = velocity + acceleration * reach;
    out_travel = travel;
    out_gain = gain;
}
