// The sample's number, beside a varying and the face.
#version 450
layout(location = 0) in vec4 v;
layout(location = 0) out vec4 o;
void main() {
    o = gl_FrontFacing ? v : vec4(gl_SampleID);
}
