#version 450
layout(location = 0) in vec4 at;
layout(location = 0) out vec4 colour;
layout(binding = 0) uniform samplerCube cube;
layout(binding = 1) uniform samplerCubeArray cubes;

void main() {
    vec3 direction = at.xyz - 0.6;
    colour = texture(cube, direction) + textureLod(cube, -direction.yzx, at.w);
    colour += textureLod(cubes, vec4(direction.zxy, at.w * 2.0), 0.0);
}
