//! Shapes that ordinary shaders and the quick share of the random programs seldom have.

use shaderkiln::r600::Target;
use shaderkiln::{Options, compile};

use crate::{CHIPS, verified, vertex_shader};

#[test]
fn a_lane_that_discards_and_then_breaks_is_dropped() {
    let shader = "kiln-ir 1\nshader fragment\n@in = variable input f32\n@out = variable output f32\n\
        entry: %x = load f32 @in, 0\njump head\n\
        head: loop merge done\n%v = phi f32 [entry: %x], [next: %more]\n\
        %drops = flt %v, 0.6\ndiscard %drops\n%ends = flt %v, 0.8\nbranch %ends, done, next merge next\n\
        next: %more = fsub %v, 0.25\njump head\n\
        done: store @out, 0, %x\nreturn\n";
    for chip in CHIPS {
        verified(shader, &Target::new(chip), &Options::default(), 0.0);
    }
}

#[test]
fn an_integer_input_is_flat_without_saying_so() {
    let shader = "kiln-ir 1\nshader fragment\n@in = variable input i32\n@out = variable output i32\n\
        %n = load i32 @in, 0\nstore @out, 0, %n\nreturn\n";
    for chip in CHIPS {
        verified(shader, &Target::new(chip), &Options::default(), 0.0);
    }
}

#[test]
fn an_access_to_part_of_a_dword_is_refused() {
    for access in ["%result = load f32 @in, 2 align=2", "%result = fneg %x\nstore @out, 1, %x align=1"] {
        let (shader, mut memory) = (vertex_shader("", access), vec![0; 1 << 16]);
        let refusal = compile(shader.as_bytes(), &mut memory, &Options::default(), &Target::new(CHIPS[0]));
        assert!(refusal.unwrap_err().to_string().contains("not aligned to four bytes"));
    }
}
