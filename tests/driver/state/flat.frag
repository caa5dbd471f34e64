// Only flat inputs.
#version 450
layout(location = 0) flat in vec4 v;
layout(location = 5) flat centroid in ivec4 n;
layout(location = 0) out vec4 o;
void main() {
    o = v + vec4(n);
}
