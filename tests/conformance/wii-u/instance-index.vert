#version 450
layout(binding = 0) uniform U { vec4 offsets[8]; };
layout(location = 0) in vec4 position;
void main() { gl_Position = position + offsets[gl_InstanceIndex]; }
