// Arrays of vertices, and two streams.
#version 450
layout(triangles, invocations = 2) in;
layout(points, max_vertices = 6) out;
layout(location = 0) in Vertex { vec2 uv; float weights[3]; } vertices[];
layout(location = 0, stream = 0) out vec2 uv;
layout(location = 1, stream = 1) out float weight;

void main() {
    for (int i = 0; i < 3 - gl_InvocationID; i++) {
        gl_Position = gl_in[i].gl_Position;
        gl_Layer = gl_PrimitiveIDIn;
        uv = vertices[i].uv;
        EmitStreamVertex(0);
        weight = vertices[i].weights[2 - i];
        EmitStreamVertex(1);
    }
    EndStreamPrimitive(0);
}
