// examples/shaders/lit.vert for OpenGL, with loose uniforms.
#version 450
layout(location = 0) uniform mat4 model;
layout(location = 1) uniform mat4 view_projection;
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 0) out vec3 world_position;
layout(location = 1) out vec3 world_normal;
layout(location = 2) out vec2 surface_uv;

void main() {
    vec4 world = model * vec4(position, 1.0);
    world_position = world.xyz;
    world_normal = mat3(model) * normal;
    surface_uv = uv + float(gl_VertexID < 0);
    gl_Position = view_projection * world;
}
