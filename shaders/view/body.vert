layout(location = 0) in vec3 corner_position;
layout(location = 1) in vec3 corner_normal;
layout(location = 2) in vec2 corner_uv;
layout(location = 3) in float corner_strain;
layout(location = 4) in float corner_seam;

uniform int light; // whose shadow map is being drawn, or -1 for the camera

out vec3 position;
centroid out vec3 normal;
out vec2 uv;
centroid out float strain;
centroid out float seam;
centroid out vec3 covered_position; // unlike `position`, never off the triangle
invariant gl_Position;              // the depth pass and the colour pass must agree

void main() {
    position = covered_position = (corner_position - centre.xyz) * centre.w;
    normal = corner_normal;
    uv = corner_uv;
    strain = corner_strain;
    seam = corner_seam;
    gl_Position = (light < 0 ? to_clip : to_shadow[max(light, 0)]) * vec4(position, 1.0);
}
