// Everything that a vertex shader needs its driver to supply.
#version 460

layout(binding = 0) readonly buffer Points {
    int first;
    vec3 points[];
};
layout(binding = 1) uniform samplerBuffer weights;
layout(binding = 2) uniform samplerCubeArray skies[2];
layout(push_constant) uniform Push {
    vec4 rows[3];
};
layout(location = 0) out ivec4 draw;
layout(location = 1) out ivec4 sizes;

void main() {
    draw = ivec4(gl_BaseVertex, gl_BaseInstance, gl_DrawID, gl_InstanceIndex);
    sizes = ivec4(points.length(), textureSize(weights), textureSize(skies[1], 0).yz);
    // The part of this index that is not constant is negative.
    int back = -1 - first;
    gl_Position = vec4(points[back + 5], 1) * texelFetch(weights, gl_VertexIndex) + rows[gl_DrawID];
}
