// Captured members of the block of built-ins.
#version 450
layout(location = 0) in vec4 p;
layout(xfb_buffer = 1) out gl_PerVertex {
    layout(xfb_offset = 0) vec4 gl_Position;
    float gl_PointSize;
    layout(xfb_offset = 16) float gl_ClipDistance[2];
};
void main() { gl_Position = p, gl_ClipDistance[0] = p.x, gl_ClipDistance[1] = p.y; }
