// Semi-implicit Euler: v += a*h, and then x += v*h with the new v.
void main() {
    int node = gl_VertexID;
    vec4 velocity = record(node, VELOCITY) + vec4(spring_acceleration(node) * seconds, 0);
    settle(record(node, MOVED) + vec4(velocity.xyz * seconds, 0), velocity);
}
