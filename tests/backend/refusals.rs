//! The back end sees only the optimised IR, but its refusals name a place in the input.

use shaderkiln::ir::Op;
use shaderkiln::r600::{Chip, Target};
use shaderkiln::{Error, Options, Place, compile, with_ir};

use crate::{ARENA_BYTES, vertex_shader};

/// Promoting the array numbers the records anew.
const ARRAY: (&str, &str) = ("@a = variable private bytes=8", "store @a, 4, %x\n%held = load f32 @a, 4\n");

fn refusal(input: &[u8], chip: Chip) -> Error {
    compile(input, &mut vec![0; ARENA_BYTES], &Options::default(), &Target::new(chip)).unwrap_err()
}

#[track_caller]
fn refused_line(shader: &str, chip: Chip) -> &str {
    let error = refusal(shader.as_bytes(), chip);
    let Place::Line(line) = error.place() else { panic!("{error}") };
    shader.lines().nth(line as usize - 1).unwrap().trim()
}

fn sine_of_a_double() -> String {
    let body = "%wide = fconvert f64 %held\n%sine = sin %wide\n%result = fconvert f32 %sine";
    vertex_shader(ARRAY.0, &format!("{}{body}", ARRAY.1))
}

#[test]
fn the_line_is_found_after_the_records_are_numbered_anew() {
    assert_eq!(refused_line(&sine_of_a_double(), Chip::Cypress), "%sine = sin %wide");
}

#[test]
fn binary_ir_has_the_id_that_the_caller_knows() {
    let (bytes, id) =
        with_ir(sine_of_a_double().as_bytes(), &mut vec![0; ARENA_BYTES], &Options::default(), |ir, _| {
            Ok((ir.bytes().to_vec(), ir.body().find(|&value| ir[value].op() == Op::Sin).unwrap().id()))
        })
        .unwrap();
    assert_eq!(refusal(&bytes, Chip::Cypress).place(), Place::Value(id.into()));
}

#[test]
fn a_copy_that_unrolling_made_is_traced_to_its_own_variable() {
    let shader = "kiln-ir 1\nshader fragment\n@u = variable uniform bytes=64\n@v = variable uniform bytes=64 binding=1
        @out = variable output f32
        entry:
            jump head
        head: loop merge done
            %i = phi i32 [entry: 0], [next: %more]
            %sum = phi f32 [entry: 0.0], [next: %larger]
            %is_over = ule 2, %i
            branch %is_over, done, next merge next
        next:
            %at = mul %i, 6
            %aligned = mul %i, 8
            %fine = load f32 @u, %aligned
            %term = load f32 @v, %at align=2
            %product = fmul %fine, %term
            %larger = fadd %sum, %product
            %more = add %i, 1
            jump head
        done:
            %last = phi f32 [head: %sum]
            store @out, 0, %last
            return";
    assert_eq!(refused_line(shader, Chip::Cypress), "%term = load f32 @v, %at align=2");
}

#[test]
fn a_legal_instruction_of_the_same_types_is_not_blamed() {
    for offset in ["%held, 2", "9, 2"] {
        let shader = format!(
            "kiln-ir 1\nshader fragment\n@uv = variable input f32x2\n@k = variable input i32 location=1 flat
            @out = variable output f32x4 bytes=32\n@image = variable opaque sampled_texture 2d f32x4\n{}
            %uv = load f32x2 @uv, 0\n%k = load i32 @k, 0\nstore @a, 4, %k\n%held = load i32 @a, 4
            %legal = vector 1, 2
            %good = sample f32x4 @image, @image, %uv, _, _, %legal
            %illegal = vector {offset}
            %bad = sample f32x4 @image, @image, %uv, _, _, %illegal
            store @out, 0, %good\nstore @out, 16, %bad\nreturn",
            ARRAY.0
        );
        assert!(refused_line(&shader, Chip::Cypress).starts_with("%bad"), "{offset}");
    }
}

#[test]
fn early_tests_are_refused_at_the_discard() {
    let shader = "kiln-ir 1\nshader fragment early_fragment_tests\n@in = variable input f32
        %x = load f32 @in, 0
        %is_faint = flt %x, 0.5
        discard %is_faint
        return";
    assert_eq!(refused_line(shader, Chip::Rv730), "discard %is_faint");
}
