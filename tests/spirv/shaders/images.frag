// Storage images, input attachments, multisampling and resources picked by each lane.
#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0, rg16f) uniform image2DArray colors;
layout(binding = 1, r32i) uniform coherent iimage2D counts;
layout(binding = 2, input_attachment_index = 1) uniform subpassInput previous;
layout(binding = 3) uniform sampler2DMS samples;
layout(binding = 4) uniform sampler2D many[];
layout(binding = 5) uniform samplerBuffer texels;
layout(binding = 6) uniform writeonly imageCube faces;
layout(binding = 7) buffer Lists { volatile int head; float tail[]; } lists[4];
layout(location = 0) flat in ivec3 at;
layout(location = 0) out vec4 color;

void main() {
    imageStore(colors, at, imageLoad(colors, at.zyx) + subpassLoad(previous));
    imageStore(faces, at, vec4(imageSize(colors), textureSamples(samples)));
    memoryBarrier();
    color = texelFetch(samples, at.xy, gl_SampleID) + texture(many[nonuniformEXT(at.z)], vec2(0.5)) + texelFetch(texels, at.x);
    color.x += imageAtomicCompSwap(counts, at.xy, 1, at.z) + imageAtomicMin(counts, at.yx, -1);
    color.y += lists[nonuniformEXT(at.x)].tail.length() + atomicAdd(lists[1].head, -1) + lists[2].head;
    gl_FragDepth = color.z;
}
