use super::{assert_limit_of, lines, shader};

#[test]
fn a_run_is_limited_in_steps() {
    let counting = |trips| {
        let body = format!(
            "jump head\nhead: loop merge done\n%i = phi i32 [entry: 0], [next: %more]\n%ends = ule {trips}, %i\n\
             branch %ends, done, next merge next\nnext:\n%more = add %i, 1\njump head\ndone:"
        );
        shader("vertex", "", &body)
    };
    assert_limit_of("run input -O0 --seed 0", counting, [990_000, 4_000_000_000], "10000000 interpreter steps");
}

#[test]
fn a_run_is_limited_in_the_size_of_its_variables() {
    let arrays = |mebibytes| {
        let declarations = lines(mebibytes, |i| format!("@a{i} = variable private bytes={}", 1 << 20));
        let copy = |i| format!("store @a{i}, %at, %x\n%y{i} = load f32 @a{i}, 8\nstore @out, 0, %y{i}");
        shader("vertex", &declarations, &format!("%i = bitcast i32 %x\n%at = and %i, 12\n{}", lines(mebibytes, copy)))
    };
    assert_limit_of("run input -O0 --seed 0", arrays, [31, 33], "33554432 bytes of variables in the interpreter");
}

#[test]
fn a_case_is_limited_in_the_size_of_a_texture() {
    let case = |shape: String| {
        format!(r#"{{"invocations": [{{"textures": [{{"set": 0, "binding": 1, "shape": {{{shape}}}}}]}}]}}"#)
    };
    let command = concat!("run ", env!("CARGO_MANIFEST_DIR"), "/../examples/shaders/sprite.frag.spv --case input");
    let plane = |rows| case(format!(r#""dimension": "d2", "size": [2048, {rows}, 1]"#));
    assert_limit_of(command, plane, [2048, 2049], "4194304 texels");
    let levels =
        |levels| case(format!(r#""dimension": "d2", "size": [1, 1, 1], "layers": 200000, "levels": {levels}"#));
    assert_limit_of(command, levels, [1, 21], "4194304 texels");
}
