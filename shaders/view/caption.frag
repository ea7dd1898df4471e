uniform highp sampler2D caption; // as cairo keeps it: top row first, premultiplied BGRA

in vec2 screen;
out vec4 pixel;

void main() {
    pixel = texture(caption, screen * vec2(0.5, -0.5) + 0.5).bgra;
}
