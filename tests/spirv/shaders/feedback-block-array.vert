// Each block of an array is captured to the next buffer.
#version 450
layout(location = 0) in vec4 p;
layout(location = 0, xfb_buffer = 0, xfb_offset = 0) out Spark { float age; vec2 speed; } spark[2];
void main() {
    gl_Position = p;
    spark[0].age = p.x; spark[0].speed = p.zw;
    spark[1].age = p.y; spark[1].speed = p.xy;
}
