// A loop, which needs the vertex stage's loop constant.
#version 450
layout(location = 0) in int n;
void main() {
    float s = 0.0;
    for (int i = 0; i < n; i++) s += 1.0;
    gl_Position = vec4(s);
}
