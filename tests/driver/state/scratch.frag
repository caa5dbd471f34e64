// An array that no register budget holds.
#version 450
layout(location = 0) in vec4 v;
layout(location = 0) out vec4 o;
void main() {
    vec4 large[160];
    for (int i = 0; i < int(v.x); i++) large[i] = v * float(i);
    o = large[int(v.y)];
}
