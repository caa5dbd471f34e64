use super::{assert_limit_of, lines, shader};

const COMMAND: &str = "opt input --profile intel";

#[test]
fn ray_tracing_storage_is_limited() {
    let attributes = |bytes| {
        format!("kiln-ir 1\nshader intersection\n@hit = variable hit_attribute bytes={bytes}\nstore @hit, 0, 1\nreturn")
    };
    assert_limit_of(COMMAND, attributes, [32, 36], "32 bytes of hit attributes");
    let payloads = |mebibytes| {
        let declarations = lines(mebibytes, |i| format!("@p{i} = variable payload bytes={} location={i}", 1 << 20));
        format!(
            "kiln-ir 1\nshader ray_generation\n{declarations}{}return",
            lines(mebibytes, |i| format!("store @p{i}, 0, 1"))
        )
    };
    assert_limit_of(COMMAND, payloads, [15, 17], "16777216 bytes in a frame of the software stack");
}

#[test]
fn the_urb_is_limited_in_slots() {
    let stored = |count: u32| {
        shader("vertex", &format!("@far = variable output f32 location={}", count - 1), "store @far, 0, %x")
    };
    assert_limit_of(COMMAND, stored, [2047, 2048], "2047 output locations");
}
