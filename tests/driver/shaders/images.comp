// Loads, stores and sizes of storage images of each shape, and of a texel buffer.
#version 450

layout(local_size_x = 2, local_size_y = 2) in;

layout(binding = 0, rgba32f) readonly uniform image2D source;
layout(binding = 1, rgba32f) uniform image2D plane;
layout(binding = 2, rgba32f) uniform image1DArray rows;
layout(binding = 3, rgba32f) uniform image3D volume;
layout(binding = 4, rgba32f) uniform imageCubeArray cubes;
layout(binding = 5, rgba32ui) uniform uimageBuffer texels;

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    imageStore(plane, at, imageLoad(source, at + 1) + imageLoad(plane, at));
    imageStore(rows, at, imageLoad(plane, at).wzyx + imageLoad(rows, at));
    imageStore(volume, at.xyy, imageLoad(volume, at.xyy) + vec4(imageSize(volume), imageSize(rows).y));
    imageStore(cubes, ivec3(at, 7), imageLoad(cubes, ivec3(at, 2)) + vec4(imageSize(cubes), 0));
    imageStore(texels, 2 * at.x + at.y, imageLoad(texels, 100 + at.x) + imageSize(texels));
}
