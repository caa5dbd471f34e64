// An array that no register budget holds.
#version 450
layout(location = 0) in vec4 p;
void main() {
    vec4 large[160];
    for (int i = 0; i < int(p.x); i++) large[i] = p * float(i);
    gl_Position = large[int(p.y)];
}
