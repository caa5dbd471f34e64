// The layer.
#version 450
#ifdef VULKAN
#extension GL_ARB_shader_viewport_layer_array : require
#else
#extension GL_AMD_vertex_shader_layer : require
#endif
layout(location = 0) in vec4 p;
layout(location = 0) out vec4 a;
void main() {
    gl_Position = a = p;
    gl_Layer = int(p.x);
}
