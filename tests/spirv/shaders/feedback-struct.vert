// A captured struct.
#version 450
struct Spark { float age; vec2 speed; };
layout(location = 0) in vec4 p;
layout(location = 0, xfb_buffer = 0, xfb_offset = 8) out Spark spark;
void main() {
    gl_Position = p;
    spark = Spark(p.w, p.zy);
}
