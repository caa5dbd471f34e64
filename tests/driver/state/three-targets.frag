// Three colours.
#version 450
layout(location = 0) in vec4 v;
layout(location = 0) out vec4 o[3];
void main() {
    o = vec4[](v, v.yzwx, v.zwxy);
}
