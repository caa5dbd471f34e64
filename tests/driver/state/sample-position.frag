// The sample's position, and its coverage.
#version 450
layout(location = 0) out vec4 o;
void main() {
    o = vec4(gl_SamplePosition, gl_SampleMaskIn[0], 1.0);
}
