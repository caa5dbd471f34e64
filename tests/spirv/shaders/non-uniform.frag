// Only the textures are picked by an index that differs between lanes.
#version 460
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) uniform sampler2D textures[4];
layout(binding = 1) uniform Material { vec4 tint; } materials[4];
layout(push_constant) uniform Push { int draw; };
layout(location = 0) flat in int id;
layout(location = 0) out vec4 colour;
void main() { colour = texture(textures[nonuniformEXT(id)], vec2(0.5)) * materials[draw].tint; }
