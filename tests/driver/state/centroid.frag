// Only an input at the centroid.
#version 450
layout(location = 0) centroid in vec4 v;
layout(location = 0) out vec4 o;
void main() {
    o = v;
}
