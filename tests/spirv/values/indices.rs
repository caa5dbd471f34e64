//! Only a whole index is in range: its parts may be negative, or wrap round.

use shaderkiln::Options;
use shaderkiln::r600::Target;

use super::{CHIPS, Row, assert_gives, assert_on, floats, fragment};

/// `i` and `j`, and then 64 rows of a block that count their floats from 0.
fn counting(i: i32, j: i32) -> Vec<u32> {
    [i as u32, j as u32, 0, 0].into_iter().chain((0..256).map(|number| (number as f32).to_bits())).collect()
}

#[test]
#[ignore = "needs glslang"]
fn a_filter_reads_both_sides_of_its_centre() {
    let body = "void main() { o = vec4(0); for (int i = -radius; i <= radius; i++) o.x += w[i + 2]; }";
    let weights = [1.0, 2.0, 4.0, 8.0, 16.0].into_iter().flat_map(|weight| floats([weight, 0.0, 0.0, 0.0]));
    let rows = [(Vec::from_iter([1, 0, 0, 0].into_iter().chain(weights)), [14.0, 0.0, 0.0, 0.0])];
    assert_gives(&fragment("int radius;", &format!("const float w[5] = float[](1, 2, 4, 8, 16);\n{body}")), &rows);
    assert_gives(&fragment("int radius; float w[5];", body), &rows);
}

#[test]
#[ignore = "needs glslang"]
fn an_insertion_sort_sorts() {
    let body = "void main() {
        float h[16];
        for (int i = 0; i < n; i++) {
            int j = i - 1;
            while (j >= 0 && h[j] > a[i]) { h[j + 1] = h[j]; j--; }
            h[j + 1] = a[i];
        }
        o = vec4(h[0], h[1], h[2], h[3]);
    }";
    let words = [floats([4.0, 3.0, 2.0, 1.0]), vec![4]].concat();
    assert_gives(&fragment("vec4 a; int n;", body), &[(words, [1.0, 2.0, 3.0, 4.0])]);
}

/// Each index, with values of `i` and `j` that make it 1.
const INDICES: [(&str, i32, i32); 9] = [
    ("i + 4", -3, 0),
    ("i + 100", -99, 0),
    ("i - 6", 7, 0),
    ("3 - i", 2, 0),
    ("i * 2 + j + 2", -4, 7),
    ("uint(i) + 0xffffffffu", 2, 0),
    ("i + 0x40000000", -0x3FFF_FFFF, 0),
    ("i * 4 + 1", 0x4000_0000, 0),
    ("i * 3 - 1", 0x5555_5556, 0),
];

#[test]
#[ignore = "needs glslang"]
fn an_index_into_a_block_may_have_any_parts() {
    let members = "int i, j; vec4 v[5]; S s[5]; vec4 grid[5][3];";
    for (index, i, j) in INDICES {
        let source = format!(
            "#version 450\nstruct S {{ vec4 a; float b; vec2 c[2]; }};\nlayout(location = 0) out vec4 o;
             layout(binding = 0) uniform U {{ {members} }};
             void main() {{ o = vec4(v[{index}].y, s[{index}].c[1].x, grid[{index}][{index}].z, v[2][{index}]); }}"
        );
        let module = super::translated("glslangValidator", "-V", "shader.frag", &source);
        assert_gives(&module, &[(counting(i, j), [5.0, 48.0, 118.0, 9.0])]);
    }
}

#[test]
#[ignore = "needs glslang"]
fn an_index_into_a_private_array_may_have_any_parts() {
    for (index, i, j) in INDICES {
        let body = format!(
            "struct S {{ vec2 a; float b; }};
             const vec3 table[6] = vec3[](vec3(1), vec3(2, 3, 4), vec3(5), vec3(6), vec3(7), vec3(8));
             void main() {{
                 float row[8], grid[5][5]; S s[5];
                 for (int k = 0; k < 8; k++) row[k] = v[k].x;
                 for (int k = 0; k < 25; k++) grid[k / 5][k % 5] = v[k].y;
                 for (int k = 0; k < 5; k++) s[k] = S(v[k].xy, v[k].z);
                 row[{index}] += 100.0;
                 o = vec4(row[1], grid[{index}][{index}], s[{index}].b, table[{index}].z);
             }}"
        );
        let module = fragment("int i, j; vec4 v[64];", &body);
        let rows: [Row; 1] = [(counting(i, j), [104.0, 25.0, 6.0, 4.0])];
        assert_gives(&module, &rows);
        for chip in CHIPS {
            let mut in_scratch = Target::new(chip);
            in_scratch.max_gprs = Some(8);
            assert_on(&in_scratch, &module, &Options::default(), &rows);
        }
    }
}
