// Cemu cannot translate a size query beside a relative write.
#version 450
layout(location = 0) in vec4 a;
layout(location = 0) out vec4 o;
layout(binding = 1) uniform sampler2D s;

void main() {
    vec2 kept[5] = vec2[](a.xy, a.yz, a.zw, a.wx, a.xz);
    kept[int(4.9 * a.x)] = vec2(textureSize(s, 0));
    kept[int(2.9 * a.y) + 2].y = 7.0;
    o = vec4(kept[int(4.9 * a.z)], kept[4] + kept[0]);
}
