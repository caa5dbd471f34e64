#version 450
// Every shape of name that GX2's tables hold. Compile with: glslangValidator -V tables.vert -o tables.vert.spv

struct Bone { mat3x4 pose; float weights[2]; };

layout(set = 1, binding = 0) uniform Skeleton { uint count; Bone bones[3]; layout(row_major) mat2x3 skew; } skeleton;
layout(set = 0, binding = 2) uniform Unused { vec4 never; };
layout(set = 0, binding = 5) uniform Bare { float scale; ivec2 steps; vec2 grid[2][2]; };
layout(push_constant) uniform Push { float fades[3]; } push;

layout(location = 1) in vec3 position;
layout(location = 3) in mat2 turn;
layout(location = 6) in vec2 corners[2];
layout(location = 9) in ivec2 joint;

layout(location = 0) out vec4 dropped;
layout(location = 2) out vec3 direction;

void main() {
    int bone = joint.x & 1;
    gl_Position = skeleton.bones[bone].pose * position * skeleton.bones[2].weights[1] * scale;
    direction = skeleton.skew * (turn * corners[1] + grid[1][0]) * push.fades[2];
    for (uint i = 0; i < (skeleton.count & 3); i++) direction.x += float(steps.y);
    dropped = vec4(corners[0], 0, 1);
}
