#version 450
// keeps: BeginInvocationInterlockEXT; EndInvocationInterlockEXT
// refused: interlock
#extension GL_ARB_fragment_shader_interlock : require
layout(sample_interlock_ordered) in;
layout(binding = 0) coherent buffer Blend { vec4 below; };
layout(location = 0) in vec4 colour;

void main() {
    beginInvocationInterlockARB();
    below = mix(below, colour, colour.a);
    endInvocationInterlockARB();
}
