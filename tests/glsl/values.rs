//! What the language's constructs give. Each runs on an input, and again on a constant, which folds.

use crate::assert_colours;

/// `v` is 1, 2, 3, 4. The body follows the globals, after a `@`.
#[track_caller]
fn check(version: &str, cases: &[(&str, [i32; 4])]) {
    let is_old = ["100", "110", "120"].iter().any(|old| version.starts_with(old));
    let precision = if version == "100" || version.ends_with("es") { "precision highp float;" } else { "" };
    let (input, output) = if is_old { ("varying", "#define c gl_FragColor") } else { ("in", "out vec4 c;") };
    let mut shaders = Vec::new();
    for (case, wanted) in cases {
        let (globals, body) = case.split_once('@').unwrap_or(("", case));
        for v in [format!("{input} vec4 v;"), "const vec4 v = vec4(1, 2, 3, 4);".into()] {
            let text = format!("#version {version}\n{precision} {v}\n{output}\n{globals}\nvoid main() {{ {body} }}");
            shaders.push((text, wanted.map(|it| it as f32)));
        }
    }
    assert_colours(&shaders);
}

#[test]
fn operators_bind_and_associate_as_in_c() {
    check(
        "330",
        &[
            ("c = vec4(v.w - v.y - v.x, v.w / v.y / v.y, v.x + v.y * v.z, -v.x + v.y);", [1, 1, 7, 1]),
            (
                "ivec4 i = ivec4(v); c = vec4(i.x << i.y + i.x, i.x | i.y & i.z, i.x ^ i.z | i.w, ~i.x & 7);",
                [8, 3, 6, 6],
            ),
            (
                "float a, b; a = b = v.z; a -= b += v.x; c = vec4(a, b, (a, v.y), v.x < v.y == v.y < v.z);",
                [-1, 4, 2, 1],
            ),
            ("c = v.x > 1.0 ? v.xxxx : v.y > 1.0 ? v.yyyy : v.zzzz;", [2; 4]),
            ("bool t = v.x > 0.0, f = !t; c = vec4(t || t && f, t ^^ t && f, t || t ^^ t, !f && f);", [1, 1, 1, 0]),
            ("float a = 0.0; v.x > 0.0 ? a = 5.0 : a = 6.0; c = vec4(a);", [5; 4]),
            ("int i = -int(v.w); c = vec4(i >> 1, uint(i) >> 30, i / 3, uint(v.w) % 3u);", [-2, 3, -1, 1]),
            ("c = vec4(ivec2(v.xy) << uvec2(v.yx), 7 % ivec2(v.zw));", [4, 4, 1, 3]),
            ("int i = int(v.x); c = vec4(0x10 + i, 010 + i, 1e1 + .5 * v.y, 0xFFFFFFFF + i);", [17, 9, 11, 0]),
        ],
    );
}

#[test]
fn an_operand_that_is_skipped_has_no_effect() {
    let tick = "float n = 0.0; bool tick(bool b) { n += 1.0; return b; } @";
    check(
        "120",
        &[
            (&format!("{tick} bool b = v.x > 5.0 && tick(true); c = vec4(b, n, 0, 0);"), [0; 4]),
            (&format!("{tick} bool b = v.x < 5.0 || tick(false); c = vec4(b, n, 0, 0);"), [1, 0, 0, 0]),
            (
                &format!("{tick} bool b = tick(v.x > 5.0) || tick(false) || tick(true) || tick(true); c = vec4(n);"),
                [3; 4],
            ),
            (&format!("{tick} bool b = tick(true) ^^ tick(v.x > 0.0); c = vec4(b, n, 0, 0);"), [0, 2, 0, 0]),
            ("float a = 0.0, b = 0.0; float r = v.x > 0.0 ? ++a : b--; c = vec4(r, a, b, 0);", [1, 1, 0, 0]),
            (
                "float n = 0.0; void up() { n++; } void down() { n--; } @ v.x > 0.0 ? up() : down(); c = vec4(n);",
                [1; 4],
            ),
        ],
    );
}

#[test]
fn arguments_are_worked_out_once_from_left_to_right_and_copied() {
    check(
        "430",
        &[
            (
                "vec2 f(float a, float b) { return vec2(a, b); } @ float x = v.x; c = vec4(f(x, x++), f(++x, x));",
                [1, 1, 3, 3],
            ),
            (
                "void f(inout float x) { x *= 10.0; } @ float a[3] = float[](v.x, v.y, v.z); int i = int(v.x); f(a[i++]); \
             c = vec4(a[0], a[1], a[2], i);",
                [1, 20, 3, 2],
            ),
            ("int i; void f(out float x) { i = 3; x = 9.0; } @ i = int(v.x); c = v; f(c[i]);", [1, 9, 3, 4]),
            (
                "float g; float f(inout float x) { x = 7.0; return g; } @ g = v.y; float r = f(g); c = vec4(r, g, 0, 0);",
                [2, 7, 0, 0],
            ),
            (
                "float f(float x) { x += 1.0; return x; } @ float a = v.x; c = vec4(f(a), a, f(f(a)), f(a) + f(a));",
                [2, 1, 3, 4],
            ),
            ("void f(inout vec2 p) { p = vec2(p.y, p.x + 10.0); } @ c = v; f(c.wx);", [14, 2, 3, 1]),
            ("void f(out int i) { i = int(v.z); } @ float x; f(x); c = vec4(x);", [3; 4]),
            ("float a[2] = float[](v.x, v.y); int i = 0; a[i++] += 5.0; c = vec4(a[0], a[1], i, 0);", [6, 2, 1, 0]),
            ("c = v; c.x = modf(v.z + 0.5, c.w) * 2.0;", [1, 2, 3, 3]),
            (
                "uvec2 p; umulExtended(uint(v.w) << 29, 6u, p.x, p.y); int e; float m = frexp(v.z, e); c = vec4(p, e, m * 4.0);",
                [3, 0, 2, 3],
            ),
        ],
    );
}

#[test]
fn overloads_are_chosen_by_the_fewest_conversions() {
    check(
        "400",
        &[
            (
                "int f(int x) { return 1; } int f(float x) { return 2; } @ c = vec4(f(1), f(v.x), f(1u), 0);",
                [1, 2, 2, 0],
            ),
            (
                "int f(float a, int b) { return 1; } int f(float a, float b) { return 2; } @ c = vec4(f(1, int(v.x)));",
                [1; 4],
            ),
            ("int f(float x) { return 1; } int f(double x) { return 2; } @ c = vec4(f(int(v.x)));", [1; 4]),
            ("vec2 min(vec2 a, int b) { return a.yx; } @ c = vec4(min(v.xy, 0), min(v.zw, 0.0));", [2, 1, 0, 0]),
            ("c = vec4(max(int(v.y), 1) / 4, max(v.y, 1) / 2, clamp(v.z, 0, 1), pow(v.y, 3));", [0, 1, 1, 8]),
        ],
    );
    check(
        "120",
        &[("float sin(float x) { return 5.0; } @ c = vec4(sin(v.x), v.y / 2, 3 / 2 * v.y, 0);", [5, 1, 2, 0])],
    );
}

#[test]
fn names_have_the_scopes_of_the_specification() {
    check(
        "330",
        &[
            ("float x = v.x; { float x = x + 1.0; c.x = x; } c.yzw = vec3(x);", [2, 1, 1, 1]),
            ("struct S { float a; }; @ S s = S(v.y); { float S = s.a; c = vec4(S * S); }", [4; 4]),
            ("struct S { float a; }; @ S S = S(v.y); c = vec4(S.a);", [2; 4]),
            ("int i = 7; for (int i = 0; i < int(v.y); i++) c = v; c.x = float(i);", [7, 2, 3, 4]),
            ("int n = int(v.z); c = vec4(0); while (bool more = n-- > 0) c.x += float(more);", [3, 0, 0, 0]),
            ("float length = v.y, texture = v.z; c = vec4(length, texture, 0, 0);", [2, 3, 0, 0]),
            ("float a = v.y; float b = a * 2.0; @ c = vec4(a, b, 0, 0);", [2, 4, 0, 0]),
        ],
    );
    check(
        "110",
        &[(
            "float sample = v.x, buffer = v.y, flat = v.z, uint = v.w; c = vec4(sample, buffer, flat, uint);",
            [1, 2, 3, 4],
        )],
    );
}

#[test]
fn control_flow_leaves_what_it_should() {
    let cases = "int n = 0; for (int i = 0; i < int(v.w); i++) { n = 0; \
        switch (i) { case 2: n += 1; default: n += 10; case 0: n += 100; break; case 3: c[i] = 7.0; continue; } c[i] = float(n); }";
    check(
        "300 es",
        &[
            (cases, [100, 110, 111, 7]),
            ("int i = 0; c = vec4(0); do { if (++i == 2) continue; c.x += 1.0; } while (i < int(v.z));", [2, 0, 0, 0]),
            (
                "float f() { for (int i = 0;; i++) for (int j = 0; j < i; j++) if (i + j > int(v.z)) return float(i * 10 + j); } @ c = vec4(f());",
                [31; 4],
            ),
            ("c = v; if (v.x > 0.0) if (v.y > 5.0) c.x = 5.0; else c.x = 6.0;", [6, 2, 3, 4]),
            ("c = v; if (v.x > 0.0) return; c = vec4(0);", [1, 2, 3, 4]),
            ("void f(out vec4 o) { o = v; if (v.x > 0.0) return; o.x = 9.0; } @ f(c); c.w = 0.0;", [1, 2, 3, 0]),
            (
                "c = vec4(0); switch (int(v.x)) { case 0: float t = 1.0; break; case 1: t = v.z; c.x = t; }",
                [3, 0, 0, 0],
            ),
        ],
    );
}

#[test]
fn constructors_fill_and_cut() {
    check(
        "330",
        &[
            ("mat2 m = mat2(v); c = vec4(m[1], m[0]);", [3, 4, 1, 2]),
            ("mat3 m = mat3(mat2(v)); c = vec4(m[1], m[2][2]);", [3, 4, 0, 1]),
            ("mat2x3 m = mat2x3(v.y); c = vec4(m[0].xy, m[1].yz);", [2, 0, 2, 0]),
            ("c = vec4(ivec3(mat2(v * 1.25)), float(v.wzyx));", [1, 2, 3, 4]),
            ("c = vec4(bvec2(v.x - 1.0, 7u), vec2(v.zwx));", [0, 1, 3, 4]),
            ("mat2 m = mat2(v); c = vec4(m * v.xy, v.xy * m);", [7, 10, 5, 11]),
            ("mat2 m = mat2(v); m *= m; c = vec4(m) - vec4(2.0 - mat2(v));", [6, 10, 16, 24]),
            ("vec2 p = v.xy; p *= mat2(v); c = vec4(p, outerProduct(v.xy, v.xyz)[2]);", [5, 11, 3, 6]),
            ("mat2 m = mat2(v); m++; c = vec4(-m) + vec4(inverse(mat2(v)) * 2.0);", [-6, -1, -1, -6]),
        ],
    );
}

#[test]
fn aggregates_are_values() {
    let s = "struct S { vec2 p; int n[2]; }; S make(float x) { return S(vec2(x, 2.0 * x), int[2](int(x), 9)); } @";
    check(
        "430",
        &[
            (
                &format!("{s} S a = make(v.x), b = a; b.n[1]++; c = vec4(a == b, a != b, a == make(1.0), b.n[1]);"),
                [0, 1, 1, 10],
            ),
            (
                &format!(
                    "{s} S a[2] = {{ make(v.y), {{ v.zw, {{ 5, 6, }} }} }}; S b = a[int(v.x)]; c = vec4(b.p, b.n[0], a[0].p.y);"
                ),
                [3, 4, 5, 4],
            ),
            (
                &format!(
                    "{s} c = vec4((v.x > 0.0 ? make(v.z) : make(v.w)).p, make(v.y).n[int(v.x)], make(v.x).n.length());"
                ),
                [3, 6, 9, 2],
            ),
            (
                "float a[2][3]; for (int i = 0; i < 6; i++) a[i / 3][i % 3] = v.y * i; c = vec4(a[int(v.x)][int(v.y)], a.length(), a[0].length(), 0);",
                [10, 2, 3, 0],
            ),
            (
                "const int t[] = int[](9, 8, 7, 6, 5, 4, 3, 2, 1, 0, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0); @ c = vec4(t[int(v.z)], t[int(v.w) * 4], 0, 0);",
                [6, 3, 0, 0],
            ),
            ("c = v; c.wzy.yx = v.xy; c.zyx[int(v.y)] = 8.0;", [8, 2, 1, 2]),
            ("c = vec4(v.wzyx[int(v.x)], v.y.xx, (v * 2.0)[int(v.z)]);", [3, 2, 2, 8]),
        ],
    );
    check(
        "120",
        &[(
            "float a[]; void set() { a[2] = v.z; } float a[4]; @ set(); c = vec4(a[int(v.y)], a.length(), 0, 0);",
            [3, 4, 0, 0],
        )],
    );
}

#[test]
fn built_in_functions_of_constants_size_arrays() {
    let length = |expression: &str| format!("float a[{expression}]; c = vec4(a.length());");
    check(
        "430",
        &[
            (&length("int(inverse(mat2(0.5))[1][1] + determinant(mat3(2.0)))"), [10; 4]),
            (&length("int(4.0 * atan(1.0) * 1000.0) - 3140"), [1; 4]),
            (&length("int(sqrt(16.0lf) + length(dvec2(3, 4)))"), [9; 4]),
            (&length("bitCount(packUnorm4x8(vec4(1, 0, 1, 0))) + findMSB(9) + gl_MaxDrawBuffers"), [27; 4]),
            (&length("true && 1 < 2 ? ivec2(3, 4).y : 1 / 0"), [4; 4]),
        ],
    );
}

#[test]
fn a_copy_of_an_aggregate_has_its_value() {
    check(
        "430",
        &[
            (
                "vec4 a[2] = vec4[](v, -v), b[2], d[2]; d = b = a; a[0] = v.xxxx; c = d[0] + b[0] + (a = b)[1];",
                [1, 2, 3, 4],
            ),
            ("vec4 a[2][2]; a[0] = vec4[](v, -v); int i = 0; a[++i] = a[i - 1]; c = a[1][1] * i;", [-1, -2, -3, -4]),
            (
                "vec4 a[200], b[200]; a[199] = v; c = (b = a)[int(v.x) + 198]; vec4 d[200] = b; c += d[199];",
                [2, 4, 6, 8],
            ),
            (
                "float a[600], b[600]; a[9] = v.y; b[9] = 0.0; c = v + (v.x > 0.0 ? (b = a) : b)[9] + b[9];",
                [5, 6, 7, 8],
            ),
        ],
    );
}

#[test]
fn tables_take_two_indices_and_those_that_inlining_makes_constant() {
    let table = "const vec2 T[2][5] = { { vec2(1, 2), vec2(3), vec2(4), vec2(5), vec2(6) }, vec2[](vec2(7), vec2(8), vec2(9, 0), vec2(0), vec2(0)) };";
    check(
        "430",
        &[
            (&format!("{table} @ ivec4 i = ivec4(v); c = vec4(T[i.x][i.y], T[i.x - 1][i.w]);"), [9, 0, 6, 6]),
            (&format!("{table} vec2 f(int i) {{ return T[0][i]; }} @ c = vec4(f(0), f(int(v.y)));"), [1, 2, 4, 4]),
            (
                &format!(
                    "{table} float f(int i, int j) {{ return T[i][j][int(v.x)]; }} @ c = vec4(f(0, 0), f(1, 1), 0, 0);"
                ),
                [2, 8, 0, 0],
            ),
        ],
    );
}

#[test]
fn old_dialects_have_what_drivers_give_them() {
    check("100", &[("float f(float x) { float x = x + 1.0; return x; } @ c = vec4(f(v.y));", [3; 4])]);
    check("120", &[("c = vec4(gl_DepthRangeParameters(v.x, v.y, v.z).far);", [2; 4])]);
}
