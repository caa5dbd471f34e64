// Displaces the points of a quad patch by a height map.
#version 450

layout(quads, fractional_even_spacing) in;

layout(location = 0) in vec2 corner_uv[];
layout(location = 1) in vec3 corner_normal[];
layout(location = 2) patch in vec3 center;
layout(location = 2, component = 3) patch in float detail;

layout(location = 0) out vec2 uv;
layout(location = 1) out vec3 normal;
layout(location = 2) out vec3 to_eye;
layout(location = 3) out float blend;

layout(binding = 1) uniform sampler2D heights;
layout(binding = 2) uniform View {
    mat4 view_projection;
    vec3 eye;
    float scale;
} view;

#define BLEND(a, b, c, d) mix(mix(a, b, gl_TessCoord.x), mix(d, c, gl_TessCoord.x), gl_TessCoord.y)

void main() {
    uv = BLEND(corner_uv[0], corner_uv[1], corner_uv[2], corner_uv[3]);
    normal = normalize(BLEND(corner_normal[0], corner_normal[1], corner_normal[2], corner_normal[3]));
    vec4 point = BLEND(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_in[2].gl_Position, gl_in[3].gl_Position);
    point.xyz += normal * view.scale * textureLod(heights, uv, 0.0).r;
    gl_Position = view.view_projection * point;
    to_eye = view.eye - point.xyz;
    blend = detail * distance(center, point.xyz);
}
