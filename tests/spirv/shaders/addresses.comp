// Addresses without Int64.
#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
layout(local_size_x = 1) in;
layout(buffer_reference) buffer Node;
layout(buffer_reference) buffer Node { Node next; uint count; float weights[]; };
layout(binding = 0) buffer Data { Node first; uvec2 other; int pick; };

void main() {
    Node node = pick > 0 ? first : Node(other);
    for (int i = 0; i < pick; i++) node = node.next;
    node.weights[pick + 4] = node.weights[4 - pick] + float(atomicAdd(node.count, 1u));
    other = uvec2(node);
    first = node.next;
}
