//! What the code for doubles looks like, and what is refused.

use shaderkiln::r600::{Chip, Target};
use shaderkiln::{ErrorKind, Options, compile};

use super::{agrees, random_case, strict};
use crate::{ARENA_BYTES, verified, vertex_shader};

/// `body` makes the double `%r` of the doubles `%a`, `%b` and `%c`, which differ by vertex.
fn on_doubles(body: &str) -> String {
    let operands = "%a = fconvert f64 %x\n%b = fconvert f64 %y\n%c = fconvert f64 %z";
    vertex_shader("", &format!("{operands}\n{body}\n%result = fconvert f32 %r"))
}

fn fast(body: &str, chip: Chip) -> String {
    verified(&on_doubles(body), &Target::new(chip), &Options::default(), 1e-6).listing
}

#[test]
fn only_the_chips_that_have_doubles_use_them() {
    for &chip in Chip::ALL {
        let has_them = matches!(chip, Chip::Cypress | Chip::Hemlock | Chip::Cayman | Chip::Aruba);
        assert_eq!(fast("%r = fadd %a, %b", chip).contains("ADD_64"), has_them, "{chip}");
    }
}

#[test]
fn a_product_is_fused_only_with_permission() {
    let listing = fast("%p = fmul %a, %b contract\n%r = fsub %c, %p contract", Chip::Cayman);
    assert!(listing.contains("FMA_64") && !listing.contains("MUL_64") && !listing.contains("XOR"), "{listing}");
    assert!(!fast("%p = fmul %a, %b\n%r = fsub %c, %p contract", Chip::Cayman).contains("FMA_64"));
}

#[test]
fn two_sums_share_a_group() {
    let listing = fast("%p = fadd %a, %b\n%q = fadd %a, %c\n%r = fmul %p, %q", Chip::Cayman);
    assert!(
        listing.contains("  z: ADD_64") || listing.contains("+ z: ADD_64") && !listing.contains("+ x: ADD_64"),
        "{listing}"
    );
}

#[test]
fn a_length_is_compared_without_its_root() {
    let body = "%s = fmul %a, %a fast\n%t = fmul %b, %b fast\n%sum = fadd %s, %t fast\n%length = sqrt %sum fast
        %n = fneg %c fast\n%never = fle %length, %n fast\n%near = flt %length, %c fast
        %some = select %near, %a, %b\n%r = select %never, %c, %some";
    assert!(!fast(body, Chip::Cayman).contains("SQRT"));
}

/// Six dwords from anywhere: uniforms that lie apart, literals, and inputs that are all in one channel.
#[test]
fn any_operands_fit_one_group() {
    let dword = |kind: usize, at: usize| match kind {
        0 => format!("load i32 @u, {}", 16 * at),
        1 => format!("load i32 @in{at}, 0"),
        2 => format!("xor %any, {}", at + 1),
        _ => format!("add {}, 0", 0x3FF0_1234 + at),
    };
    for (mix, chip) in (0..4usize.pow(6)).step_by(13).zip([Chip::Cypress, Chip::Cayman].into_iter().cycle()) {
        let inputs: String = (0..6).map(|at| format!("@in{at} = variable input i32 location={at}\n")).collect();
        let dwords: String = (0..6).map(|at| format!("%d{at} = {}\n", dword(mix >> (2 * at) & 3, at))).collect();
        let doubles: String = (0..3)
            .map(|at| format!("%l{at} = pack64 i64 %d{at}, %d{}\n%f{at} = bitcast f64 %l{at}\n", at + 3))
            .collect();
        let shader = format!(
            "kiln-ir 1\nshader vertex\n{inputs}@u = variable uniform bytes=96\n@out = variable output f64x2
            %any = load i32 @in0, 0\n{dwords}{doubles}%p = fmul %f0, %f1 contract\n%r = fadd %p, %f2 contract
            %s = fadd %f0, %f2\nstore @out, 0, %r\nstore @out, 8, %s\nreturn\n"
        );
        // Any dword with these upper bits is a high one of a double near 1, whose last places the fused sum may change.
        let mut case = random_case(&shader, 1);
        let words = case.invocations[0].buffers[0].words.iter_mut();
        words.zip(0..).for_each(|(word, at)| *word = 0x3FF0_0000 + (at << 12));
        (0..).zip(&mut case.invocations[0].inputs).for_each(|(at, input)| input.words[0] = 0x4000_0000 + (at << 12));
        let target = Target::new(chip);
        let [fused, unfused] =
            [Options::default(), strict()].map(|options| super::simulated(&shader, &target, &options, &case).0);
        let high_dwords = |outcomes: &[kiln_emulate::Outcome]| {
            let words = &outcomes[0].outputs.iter().find(|output| output.location == 0).unwrap().words;
            [1, 2, 3].map(|at| words[at].bits)
        };
        assert_eq!(high_dwords(&fused), high_dwords(&unfused), "{shader}");
        agrees(&shader, &target, &strict(), &case);
    }
}

/// Unrolled within the usual budget, this would need more records than the IR has.
#[test]
fn a_long_loop_of_doubles_in_software_stays_a_loop() {
    let steps: String = (0..20).map(|at| format!("%v{} = fmul %v{at}, %b\n", at + 1)).collect();
    let body = format!(
        "jump head\nhead: loop merge done\n%i = phi i32 [entry: 0], [next: %more]\n%v0 = phi f64 [entry: %a], [next: %v20]
        %is_over = ule 60, %i\nbranch %is_over, done, next merge next\nnext:\n{steps}%more = add %i, 1\njump head
        done:\n%r = phi f64 [head: %v0]"
    );
    assert_eq!(verified(&on_doubles(&body), &Target::new(Chip::Cedar), &Options::default(), 0.0).counts.loops, 1);
}

#[test]
fn what_no_chip_can_do_is_refused_by_name() {
    let buffer = "@b = variable global bytes=16";
    let cases = [
        (buffer, "%old = atomic i64 @b, 0, 1:i64 op=add", "64-bit atomic"),
        (buffer, "%address = load i64 @b, 0\nstore %address, 0, 1 space=global", "PhysicalStorageBuffer"),
        (
            &format!("mode DenormPreserve 64\n{buffer}"),
            "%a = load f64 @b, 0\n%s = fadd %a, %a\nstore @b, 8, %s",
            "DenormPreserve",
        ),
        (
            &format!("mode RoundingModeRTZ 16\n{buffer}"),
            "%a = load f32 @b, 0\n%h = fconvert f16 %a\nstore @b, 8, %h",
            "RoundingModeRTZ",
        ),
    ];
    for (declarations, body, name) in cases {
        let shader = format!("kiln-ir 1\nshader compute size_x=1 size_y=1 size_z=1\n{declarations}\n{body}\nreturn\n");
        let (mut memory, target) = (vec![0; ARENA_BYTES], Target::new(Chip::Cayman));
        let error = compile(shader.as_bytes(), &mut memory, &Options::default(), &target).unwrap_err();
        assert!(error.kind() == ErrorKind::Unsupported && error.to_string().contains(name), "{error}");
    }
}

#[test]
fn a_stage_that_no_chip_has_is_refused_before_its_wide_numbers() {
    let shader = "kiln-ir 1\nshader ray_generation\n@b = variable global bytes=8\n%old = atomic i64 @b, 0, 1:i64 op=add\nreturn\n";
    let error = compile(shader.as_bytes(), &mut vec![0; ARENA_BYTES], &Options::default(), &Target::new(Chip::Cedar))
        .unwrap_err();
    assert!(error.to_string().contains("ray tracing"), "{error}");
}

#[test]
fn a_quotient_of_small_halves_does_not_overflow() {
    let shader = "kiln-ir 1\nshader vertex\n@in = variable input f32x2\n@out = variable output f32
        %a = load f32 @in, 0\n%b = load f32 @in, 4\n%x = fconvert f16 %a\n%y = fconvert f16 %b
        %half = fdiv %x, %y fast\n%q = fconvert f32 %half\nstore @out, 0, %q\nreturn\n";
    let mut case = super::random_case(shader, 1);
    case.invocations[0].inputs[0].words = vec![1e-5f32.to_bits(); 2];
    let (outcomes, _) = super::simulated(shader, &Target::new(Chip::Cedar), &Options::default(), &case);
    assert_eq!(outcomes[0].outputs[0].words[0].bits, 1f32.to_bits());
}
