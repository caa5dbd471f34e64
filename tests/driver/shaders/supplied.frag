// What a fragment shader gets by other ways than plain varyings.
#version 450

layout(location = 0) in vec2 value;
layout(location = 1) flat in int which;
layout(input_attachment_index = 0, binding = 0) uniform subpassInput behind;
in float gl_ClipDistance[6];
layout(location = 0) out vec4 colours[3];

void main() {
    colours[0] = vec4(interpolateAtSample(value, 1), interpolateAtSample(value, which));
    colours[1] = subpassLoad(behind);
    colours[2] = vec4(gl_ClipDistance[1], gl_ClipDistance[5], gl_Layer, gl_ViewportIndex);
}
