// Only an input without perspective.
#version 450
layout(location = 0) noperspective in vec4 v;
layout(location = 0) out vec4 o;
void main() {
    o = v;
}
