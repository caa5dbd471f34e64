// link.frag reads only some of these varyings. The loop and the sine feed the others.
#version 450
#extension GL_ARB_shader_viewport_layer_array : require

layout(location = 0) in vec4 position;
layout(location = 1) in vec4 colour;
layout(location = 2) in vec4 only_for_the_unread;
layout(location = 0) out vec4 unread;
layout(location = 2) out vec3 partly_read;
layout(location = 5) flat out int number;
out float gl_ClipDistance[1];

void main() {
    gl_Position = position;
    unread = only_for_the_unread;
    for (int trip = 0; trip < gl_VertexIndex; trip++) unread *= unread;
    partly_read = vec3(colour.x, sin(colour.y), colour.z);
    number = gl_VertexIndex;
    gl_Layer = gl_VertexIndex + 1;
    gl_ClipDistance[0] = colour.w;
}
