// Attributes and varyings with gaps, more than one word of ids.
#version 450
layout(location = 0) in vec4 p;
layout(location = 3) in vec4 q;
layout(location = 0) out vec4 a;
layout(location = 2) out vec4 b[3];
layout(location = 9) flat out ivec4 c;
layout(location = 31) out vec4 d;
void main() {
    gl_Position = p;
    a = q;
    b = vec4[](p + q, p - q, p * q);
    c = ivec4(q);
    d = -q;
}
