#version 450
layout(location = 0) in vec4 a;
layout(location = 0) out vec4 o;
layout(binding = 2) uniform sampler2D s;
void main() { o = texelFetch(s, ivec2(texture(s, a.xy).xy * 3.0), 0); }
