#version 450
layout(location = 0) in vec4 position;
layout(location = 1) in vec4 colour;
layout(location = 0) out vec4 shade;
layout(xfb_buffer = 2) out gl_PerVertex {
    layout(xfb_offset = 4) vec4 gl_Position;
    layout(xfb_offset = 0) float gl_PointSize;
};
void main() {
    gl_Position = position;
    gl_PointSize = colour.x + 1.0;
    shade = colour;
}
