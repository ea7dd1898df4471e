in vec2 screen;
out vec4 pixel;

void main() {
    vec3 direction = normalize(forward.xyz + screen.x * right.xyz + screen.y * top.xyz);
    pixel = to_display(through_smoke(backdrop(), direction, 1e9));
}
