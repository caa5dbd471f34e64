use super::{assert_limit_of, shader};

const COMMAND: &str = concat!(
    "compile -t latte --emit gsh -o out.gsh --strip-names ",
    env!("CARGO_MANIFEST_DIR"),
    "/../examples/shaders/lit.vert.spv,input"
);

/// A fragment shader that reads a block of one member.
fn block(member: &str, bytes: u32) -> String {
    let declarations =
        format!("@parts = layout struct count=1, {member}\n@block = variable uniform bytes={bytes} layout=@parts");
    shader("fragment", &declarations, "%y = load f32 @block, 0\nstore @out, 0, %y")
}

#[test]
fn a_block_is_limited_in_depth_in_parts_and_in_names() {
    let nested = |levels: u32| block(&("struct \"s\" count=1, ".repeat(levels as usize - 1) + "vector f32 \"v\""), 4);
    assert_limit_of(COMMAND, nested, [16, 17], "16 levels of structs and arrays");
    // Each element is three parts.
    let parts = |count| {
        block(
            &format!("array \"a\" count={count} stride=4, struct count=1, struct \"s\" count=1, vector f32 \"v\""),
            4 * count,
        )
    };
    assert_limit_of(COMMAND, parts, [10_922, 10_923], "32768 members and elements");
    let names =
        |count| block(&format!("array \"{}\" count={count} stride=16, vector f32", "n".repeat(1000)), 16 * count);
    assert_limit_of(COMMAND, names, [1000, 1050], "bytes in a GX2 shader's tables and names");
}
