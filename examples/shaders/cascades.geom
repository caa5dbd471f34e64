// Sends each triangle to the layers of a cascaded shadow map.
#version 450

layout(triangles) in;
layout(triangle_strip, max_vertices = 12) out;

layout(location = 0) in vec2 corner_uv[];
layout(location = 0) out vec2 uv;
layout(location = 1) out float depth;
layout(location = 2) flat out uint cascade;

layout(binding = 0) uniform Cascades {
    mat4 transforms[4];
    uint count;
};

void main() {
    for (uint layer = 0; layer <= count; layer++) {
        for (int corner = 0; corner < 3; corner++) {
            gl_Layer = int(layer);
            gl_PrimitiveID = gl_PrimitiveIDIn;
            gl_Position = transforms[layer] * gl_in[corner].gl_Position;
            uv = corner_uv[corner];
            depth = gl_Position.z / gl_Position.w;
            cascade = layer;
            EmitVertex();
        }
        EndPrimitive();
    }
}
