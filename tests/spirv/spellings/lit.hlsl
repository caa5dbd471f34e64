// examples/shaders/lit.frag in HLSL, with a separate sampler.
[[vk::binding(1)]] cbuffer Lighting {
    float3 light_position;
    float shininess;
    float3 light_color;
    float ambient;
    float3 eye;
};
[[vk::binding(2)]] Texture2D albedo;
[[vk::binding(2)]] SamplerState albedo_sampler;

struct Varyings {
    [[vk::location(0)]] float3 world_position : POSITION0;
    [[vk::location(1)]] float3 world_normal : NORMAL0;
    [[vk::location(2)]] float2 uv : TEXCOORD0;
};

float4 surface_at(Texture2D image, SamplerState state, float2 uv) {
    return image.Sample(state, mul(float2x2(1, 0, 0, 1), uv));
}

float4 main(Varyings varyings) : SV_Target0 {
    float4 surface = surface_at(albedo, albedo_sampler, varyings.uv);
    float3 normal = normalize(varyings.world_normal);
    float3 to_light = normalize(light_position - varyings.world_position);
    float3 halfway = normalize(to_light + normalize(eye - varyings.world_position));
    float diffuse = max(dot(normal, to_light), 0.0);
    float specular = pow(max(dot(normal, halfway), 0.001), shininess);
    return float4(surface.rgb * (ambient + diffuse * light_color) + specular * light_color, surface.a);
}
