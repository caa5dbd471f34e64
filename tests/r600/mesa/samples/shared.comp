#version 450
layout(local_size_x = 40, local_size_y = 3) in;
layout(binding = 0) buffer Results { uint results[]; };
shared uint squares[120];
shared uint total;

void main() {
    uint own = gl_LocalInvocationIndex;
    squares[own] = own * own + gl_WorkGroupID.x;
    if (own == 0u) total = 0u;
    barrier();
    atomicAdd(total, squares[119u - own]);
    barrier();
    results[gl_WorkGroupID.x * 120u + own] = total + atomicExchange(squares[own], 0u);
}
