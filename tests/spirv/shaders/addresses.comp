// Addresses without Int64: in blocks, in shared memory and in an array, and of numbers that can only be stored.
#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_shader_16bit_storage : require
layout(local_size_x = 1) in;
layout(buffer_reference) buffer Node;
layout(buffer_reference) buffer Node { Node next; uint count; f16vec2 pair; int16_t small; float weights[]; };
layout(binding = 0) buffer Data { Node first; uvec2 other; int pick; };
shared Node last;

void main() {
    Node node = pick > 0 ? first : Node(other);
    for (int i = 0; i < pick; i++) node = node.next;
    node.weights[pick + 4] = node.weights[4 - pick] + float(atomicAdd(node.count, 1u));
    node.pair = first.pair;
    node.small = int16_t(int(first.small) - 3);
    Node list[5] = Node[](node, first, node.next, first.next, last);
    other = uvec2(list[pick]);
    first = last = node.next;
}
