// Several blocks and textures, read at constant and at run-time offsets.
#version 450
#extension GL_EXT_scalar_block_layout : require

layout(location = 0) flat in ivec2 index;
layout(location = 1) in vec2 place;
layout(set = 1, binding = 0, scalar) uniform Packed {
    float first;
    vec3 triples[4];
};
layout(set = 0, binding = 3) uniform Rows {
    vec4 tint;
    vec4 rows[3];
};
layout(set = 0, binding = 4) uniform Light {
    vec3 colour;
} lights[2];
layout(push_constant) uniform Push {
    vec4 pushed[3];
};
layout(set = 0, binding = 0) uniform sampler2D near;
layout(set = 0, binding = 1) uniform texture2D far;
layout(set = 0, binding = 2) uniform sampler filtered;
layout(location = 0) out vec4 results[4];

void main() {
    results[0] = rows[index.x];
    results[1] = vec4(triples[index.y], first);
    results[2] = pushed[index.y] * tint + vec4(lights[0].colour.xy, lights[1].colour.yz);
    results[3] = texture(near, place) - texture(sampler2D(far, filtered), place);
}
