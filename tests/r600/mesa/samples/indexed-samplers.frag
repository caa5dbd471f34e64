#version 450
layout(location = 0) in vec4 at;
layout(location = 0) out vec4 colour;
layout(binding = 0) uniform sampler2D planes[3];
layout(binding = 4) uniform Choice { int which; };

void main() {
    colour = texture(planes[which], at.xy);
}
