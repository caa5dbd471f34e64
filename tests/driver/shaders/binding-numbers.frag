// A program that comes from CafeGLSL binds these by number.
#version 450
layout(binding=2) uniform Material { vec4 tint; };
layout(binding=1) uniform sampler2D albedo;
layout(binding=3) uniform sampler2D lightmap;
layout(location=0) in vec4 a; layout(location=0) out vec4 o;
void main(){ o=tint*texture(albedo,a.xy)*texture(lightmap,a.zw); }
