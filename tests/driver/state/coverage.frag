// The coverage, a varying and the position, in a shader that does not ask to run for each sample.
#version 450
layout(location = 0) in vec4 v;
layout(location = 0) out vec4 o;
void main() {
    o = vec4(v.x, gl_FragCoord.xy, gl_SampleMaskIn[0]);
}
