// Scalars of 8 and 16 bits, and physical addresses.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_scalar_block_layout : require
layout(local_size_x_id = 0) in;
layout(buffer_reference) buffer Node;
layout(buffer_reference, scalar, buffer_reference_align = 8) buffer Node { Node next; vec3 position; uint weights[5]; };
layout(binding = 0, scalar) buffer Data { uint8_t head[4]; uint8_t bytes[8]; f16vec3 halves[2]; int16_t small; Node first; };

void main() {
    uint id = gl_GlobalInvocationID.x + 1;
    bytes[id - 1] = head[id & 3] + uint8_t(1);
    float16_t list[5] = float16_t[](halves[0].x, halves[0].y, halves[1].z, 1.0hf, 2.0hf);
    halves[id & 1] = normalize(halves[0]) * list[id % 5];
    small = int16_t(pack32(u8vec4(bytes[0], bytes[1], bytes[2], bytes[3])) >> 4) + unpack16(int(id)).y;
    for (Node node = first; uint64_t(node) != 0; node = node.next) {
        node.position += (node + 1).position;
        atomicAdd(node.weights[id % 5], 1);
    }
}
