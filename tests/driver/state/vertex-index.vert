// The vertex's index.
#version 450
#ifndef VULKAN
#define gl_VertexIndex gl_VertexID
#endif
layout(location = 0) out int index;
void main() {
    gl_Position = vec4(0.0);
    index = gl_VertexIndex;
}
