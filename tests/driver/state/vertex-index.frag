// The index that vertex-index.vert passes on.
#version 450
layout(location = 0) flat in int index;
layout(location = 0) out vec4 o;
void main() {
    o = vec4(index);
}
