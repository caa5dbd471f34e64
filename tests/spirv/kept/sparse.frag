#version 450
// keeps: ImageSparseSampleImplicitLod; ImageSparseSampleDrefExplicitLod; ImageSparseFetch; ImageSparseGather; ImageSparseRead
// keeps: ImageSparseTexelsResident; ImageSampleImplicitLod
// refused: sparse residency
#extension GL_ARB_sparse_texture2 : require
layout(binding = 0) uniform sampler2D plain;
layout(binding = 1) uniform sampler2DShadow shadow;
layout(binding = 2) uniform isampler2D integers;
layout(binding = 3, rgba8) uniform readonly image2D image;
layout(location = 0) in vec2 place;
layout(location = 0) out vec4 colour;

void main() {
    vec4 a, b, c;
    ivec4 fetched;
    float lit;
    const ivec2 offsets[4] = {ivec2(0), ivec2(1, 0), ivec2(0, 2), ivec2(-1)};
    bool all = sparseTexelsResidentARB(sparseTextureARB(plain, place, a));
    all = all == sparseTexelsResidentARB(sparseTextureLodARB(shadow, vec3(place, 0.5), 1.0, lit));
    all = all == sparseTexelsResidentARB(sparseTexelFetchARB(integers, ivec2(1), 0, fetched));
    all = all == sparseTexelsResidentARB(sparseTextureGatherOffsetsARB(plain, place, offsets, b, 1));
    all = all == sparseTexelsResidentARB(sparseImageLoadARB(image, ivec2(2), c));
    colour = all ? a + b + c + lit + vec4(fetched) : texture(plain, place.yx);
}
