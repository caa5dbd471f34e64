// An input at the sample that no result depends on, beside the position and the coverage.
#version 450
layout(location = 0) sample in vec2 v;
layout(location = 0) out vec4 o;
void main() {
    vec2 asks_for_every_sample = v;
    o = vec4(gl_FragCoord.xy, gl_SampleMaskIn[0], 1.0);
}
