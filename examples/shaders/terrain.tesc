// Sets a quad patch's levels from the lengths of its edges, which the invocations share across a barrier.
#version 450

layout(vertices = 4) out;

layout(location = 0) in vec2 uv[];
layout(location = 1) in vec3 normal[];
layout(location = 0) out vec2 corner_uv[];
layout(location = 1) out vec3 corner_normal[];
layout(location = 2) patch out vec3 center;
layout(location = 2, component = 3) patch out float detail;

layout(binding = 0) uniform Terrain {
    vec3 eye;
    float density;
} terrain;

float level(int a, int b) {
    vec3 from = gl_out[a].gl_Position.xyz, to = gl_out[b].gl_Position.xyz;
    return clamp(terrain.density * 16.0 * distance(from, to) / distance(terrain.eye, 0.5 * (from + to)), 1.0, 64.0);
}

void main() {
    gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
    corner_uv[gl_InvocationID] = uv[gl_InvocationID];
    corner_normal[gl_InvocationID] = normalize(normal[gl_InvocationID]);
    barrier();
    if (gl_InvocationID == 0) {
        gl_TessLevelOuter[0] = level(3, 0);
        gl_TessLevelOuter[1] = level(0, 1);
        gl_TessLevelOuter[2] = level(1, 2);
        gl_TessLevelOuter[3] = level(2, 3);
        gl_TessLevelInner[0] = 0.5 * (gl_TessLevelOuter[1] + gl_TessLevelOuter[3]);
        gl_TessLevelInner[1] = 0.5 * (gl_TessLevelOuter[0] + gl_TessLevelOuter[2]);
        center = 0.5 * (gl_out[0].gl_Position.xyz + gl_out[2].gl_Position.xyz);
        detail = gl_TessLevelInner[0] / 64.0;
    }
}
