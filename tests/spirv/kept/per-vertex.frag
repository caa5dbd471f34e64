#version 450
// keeps: PerVertexKHR
// refused: PerVertexKHR
#extension GL_EXT_fragment_shader_barycentric : require
layout(location = 0) pervertexEXT in vec4 corners[];
layout(location = 1) flat in int corner;
layout(location = 2) pervertexEXT in Block { vec4 tint; } blocks[];
layout(location = 3) in vec4 after;
layout(location = 0) out vec4 colour;

void main() {
    colour = corners[0] * corners[corner] + corners[2] + blocks[1].tint * after;
}
