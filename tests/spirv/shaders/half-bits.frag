// The bits of half floats, without Int16.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
layout(location = 0) flat in uint word;
layout(location = 0) out vec2 colour;
void main() { colour = vec2(unpackFloat2x16(word)); }
