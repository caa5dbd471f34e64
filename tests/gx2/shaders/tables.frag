#version 450
// Arrays of resources. Compile with: glslangValidator -V tables.frag -o tables.frag.spv

layout(binding = 0) uniform Tint { vec4 colour; float gain; } tints[2];
layout(binding = 1) uniform sampler2D layers[2];
layout(binding = 2) uniform sampler3D volume;
layout(binding = 3) uniform samplerCube sky;

layout(location = 2) in vec3 direction;
layout(location = 0) out vec4 colour;
layout(location = 1) out vec4 glow;

void main() {
    colour = texture(layers[0], direction.xy) * tints[0].colour + texture(layers[1], direction.yz) * tints[1].gain;
    glow = texture(volume, direction) + texture(sky, direction);
}
