#version 450
layout(location = 0) in vec4 a;
layout(location = 0) out vec4 o;
layout(binding = 1) uniform samplerCubeArray s;
void main() {
    vec4 rows[12];
    for (int i = 0; i < 12; i++) rows[i] = a * float(i);
    rows[int(a.x * 11.0)] = a.wzyx;
    o = rows[int(a.y * 11.0)] + textureLod(s, vec4(a.xyz - 0.5, 1.0), 0.0);
}
