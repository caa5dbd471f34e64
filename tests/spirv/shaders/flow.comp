// Every way of leaving a construct, on integers, so that results can be compared bit for bit.
#version 450
layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { uint seeds[8]; uint results[8][8]; };

uint total;

uint search(uint x) {
    for (uint i = 0; i < 5; i++) {
        for (uint j = 0; j < (x & 7u); j++) {
            if (((x >> j) & 7u) == i) continue;
            if (i * j == 6) return 100 + j;
            if (i + j > 7) break;
            total += i ^ j;
        }
        if (total % 11 == 3) return total;
    }
    return 7;
}

uint cases(uint x) {
    uint sum = 0;
    for (uint i = 0; i < 6; i++) {
        switch ((x >> (3 * i)) & 7u) {
        case 0: sum += 1;
        default: sum *= 3;
        case 2: if (sum > 20) break; sum += 5;
        case 3: case 4: sum ^= i; break;
        case 5: continue;
        case 6:
            switch (i) { case 1: sum += 9; case 2: if (sum % 2 == 0) return sum; break; }
        }
        sum += 2;
    }
    return sum + 1000;
}

bool bump(inout uint x) { x += 3; return x % 4 != 0; }

uint swaps(uint x) {
    uint a = x, b = x + 1, last = 0, count = x & 7u;
    do { uint t = a; a = b; b = t; last = a * 3; } while (count-- > 0 && bump(b));
    return a ^ b << 1 ^ last;
}

struct Pair { uvec2 v; bool flag; uint list[6]; };
Pair pair(uint x) {
    Pair p = Pair(uvec2(x, 2), x % 2 == 0, uint[](1, 2, 3, 4, 5, 6));
    if (x % 3 == 0) return p;
    p.list[x % 6] = 77;
    p.v[x & 1u] = 9;
    return p;
}

uint indexed(inout uint list[7], uint x) { list[x % 7] += x; return list[(x >> 3) % 7]; }

void main() {
    uint id = gl_LocalInvocationIndex, x = seeds[id] * 2654435761u + id * 40503u >> 5;
    total = x & 3u;
    results[id][0] = search(x);
    results[id][1] = cases(x);
    results[id][2] = swaps(x);
    Pair p = pair(x);
    results[id][3] = p.flag ? p.list[(x >> 2) % 6] : p.v.x + p.v.y;
    uint list[7] = uint[](x, 1, 2, 3, 4, 5, 6);
    results[id][4] = indexed(list, x) + indexed(list, x >> 4);
    uvec4 grid[3] = uvec4[](uvec4(1, 2, 3, 4), uvec4(x), uvec4(5, 6, 7, 8));
    grid[x % 3][(x >> 2) & 3u] = 99;
    results[id][5] = grid[(x >> 4) % 3][(x >> 6) & 3u] + grid[1].y;
    while (true) { x = x / 3 + 1; if (x < 40) { if (x % 2 == 0) break; results[id][6] = x; return; } }
    results[id][7] = x + total;
}
