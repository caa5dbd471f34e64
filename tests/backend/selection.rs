//! The patterns that need fast-math permissions, which the bit-exact random programs never reach.

use shaderkiln::Options;
use shaderkiln::r600::{Chip, Target};

use crate::{CHIPS, Verified, verified, vertex_shader};

/// Checks `body` on every chip, and gives Cypress's program.
#[track_caller]
fn selected(body: &str) -> Verified {
    let on = |chip| verified(&vertex_shader("", body), &Target::new(chip), &Options::default(), 1e-4);
    CHIPS.into_iter().for_each(|chip| drop(on(chip)));
    on(Chip::Cypress)
}

#[track_caller]
fn assert_one_slot(body: &str, op: &str) {
    let Verified { listing, counts, .. } = selected(body);
    assert!(counts.slots == 1 && listing.contains(op), "{listing}");
}

#[test]
fn a_product_joins_the_sum_that_uses_it() {
    assert_one_slot("%p = fmul %x, %y fast\n%result = fsub %z, %p fast", "MULADD_IEEE");
}

#[test]
fn a_product_without_permission_stays_apart() {
    assert_eq!(selected("%p = fmul %x, %y\n%result = fsub %z, %p").counts.slots, 2);
}

#[test]
fn modifiers_cost_no_slot() {
    let body = "%a = fabs %x\n%n = fneg %a\n%m = fadd %n, %y fast\n%d = fmul %m, 0.5 fast\n%result = saturate %d fast";
    assert_one_slot(body, "ADD");
}

#[test]
fn output_modifiers_go_only_where_mesa_puts_them() {
    let slots = |first: &str, then: &str| selected(&format!("{first}\n%result = {then} fast")).counts.slots;
    let flag = "%c = fle %y, %x fast\n%v = select %c, 1.0, 0.0";
    let choice = "%c = flt %x, 0.0 fast\n%v = select %c, %y, %z";
    let [floor, fract, least] = ["floor %x", "fract %x", "fmin %x, %y"].map(|op| format!("%v = {op} fast"));
    assert_eq!([&floor, &fract, &least, flag].map(|first| slots(first, "fmul %v, 4.0")), [2; 4]);
    assert_eq!([&floor, &least, choice].map(|first| slots(first, "saturate %v")), [1, 1, 2]);
    let dot = selected("%d = dot %x, %y, %y, %z, %z, %w fast\n%result = saturate %d fast");
    assert!(dot.counts.groups == 1 && dot.listing.matches("DOT4").count() == 4, "{}", dot.listing);
}

/// Whether a chain is issued so depends on what else there is to do, which must not change a bit.
#[test]
fn a_dot_product_rounds_as_its_chain_of_sums_does() {
    for (first, second, third) in [("x", "y", "z"), ("y", "z", "w"), ("z", "w", "x"), ("w", "x", "y")] {
        let body = format!("%result = dot %{first}, %{second}, %{second}, %{third}, %{third}, %{first} fast");
        for (chip, form) in [(Chip::Cypress, "DOT_IEEE"), (Chip::Rv730, "DOT4_IEEE")] {
            let code = verified(&vertex_shader("", &body), &Target::new(chip), &Options::default(), 0.0);
            assert!(code.listing.contains(form), "{}", code.listing);
        }
    }
}

#[test]
fn a_clamp_does_not_reach_a_value_that_has_another_use() {
    assert_eq!(selected("%s = fsub %x, %y fast\n%c = saturate %s fast\n%result = fmul %s, %c fast").counts.slots, 3);
}

#[test]
fn a_comparison_with_zero_joins_its_select() {
    for (compare, op) in [("flt %x, 0.0", "CNDGT"), ("fle 0.0, %x", "CNDGE"), ("fne %x, 0.0", "CNDE")] {
        assert_one_slot(&format!("%c = {compare} fast\n%result = select %c, %y, %z"), op);
    }
}

#[test]
fn a_flag_is_one_comparison_and_is_never_turned_round() {
    assert_one_slot("%c = fle %y, %x fast\n%result = select %c, 1.0, 0.0", "SETGE");
    let listing = selected("%c = flt %x, %y fast\n%result = select %c, 0.0, 1.0").listing;
    assert!(listing.contains("SETGT") && !listing.contains("SETGE"), "{listing}");
}

#[test]
fn only_the_exponent_of_a_power_is_a_legacy_product() {
    let guarded = |op| {
        selected(&format!(
            "%l = {op} %x fast\n%p = fmul %l, %y fast\n%c = feq %y, 0.0 fast\n%result = select %c, 0.0, %p"
        ))
    };
    assert_eq!([guarded("log2").counts.slots, guarded("sqrt").counts.slots], [2, 3]);
}

#[test]
fn a_lone_dot_product_takes_one_group_and_no_idle_slot() {
    for (terms, factors) in [(3, "%x, %y, %y, %z, %z, %w"), (4, "%x, %y, %y, %z, %z, %w, %w, %x")] {
        let Verified { listing, counts, .. } = selected(&format!("%result = dot {factors} fast"));
        assert_eq!((counts.groups, counts.slots), (1, terms), "{listing}");
    }
}

#[test]
fn the_result_of_a_clamped_dot_product_is_forwarded() {
    let body = "%d = dot %x, %y, %y, %z, %z, %w, %w, -3.0 fast\n%c = saturate %d fast\n%result = fmax %c, %x fast";
    let Verified { listing, counts, .. } = selected(body);
    assert!(counts.groups == 2 && listing.contains("PV.x"), "{listing}");
}

/// All the results stay live, so they spread over the channels.
#[test]
fn a_dot_product_is_forwarded_whichever_channel_it_writes() {
    let dot = |i| format!("%d{} = dot %d{i}, %x, %y, %z, %z, %w, %w, %y fast\n", i + 1);
    let step = |i| format!("%m{} = fsub %d{}, %m{i}\n", i + 1, 7 - i);
    let (dots, steps): (String, String) = (0..8).map(|i| (dot(i), step(i))).unzip();
    selected(&format!("%d0 = fract %x\n{dots}%m0 = fract %y\n%end = fadd %d8, %m0\n{steps}%result = fmul %m8, %end"));
}

#[test]
fn a_sine_and_a_cosine_share_their_reduction_with_its_constants() {
    let body = "%p = fmul %x, 3.0 fast\n%a = fadd %p, 0.7 fast\n%s = sin %a fast\n%c = cos %a fast\n%result = fmul %s, %c fast";
    assert_eq!(selected(body).counts.slots, 6);
}

#[test]
fn three_uniforms_that_lie_apart_do_not_share_an_operation() {
    let loads = "%a = load f32 @u, 0\n%b = load f32 @u, 1024\n%c = load f32 @u, 2048";
    assert_eq!(selected(&format!("{loads}\n%p = fmul %a, %b fast\n%result = fadd %p, %c fast")).counts.slots, 2);
}

#[test]
fn division_by_any_constant_is_exact() {
    for divisor in [3u32, 7, 10, 641, 0x7FFF_FFFF, 0x8000_0001, 0xFFFF_FFFE] {
        for op in ["udiv", "urem", "sdiv", "srem"] {
            let body = format!(
                "%bits = bitcast i32 %x\n%n = mul %bits, 40503\n%q = {op} %n, {}\n%low = and %q, 65535\n%result = u_to_f f32 %low",
                divisor as i32
            );
            verified(&vertex_shader("", &body), &Target::new(Chip::Rv730), &Options::default(), 0.0);
        }
    }
}

#[test]
fn doubling_takes_no_literal_and_rounds_the_same() {
    let body = "%a = fmul %x, -2.0\n%b = fmul %y, 2.0 fast\n%c = fsub %b, 1.0 fast\n%d = fmul %z, -2.0 fast\n\
                %e = fadd %d, 1.0 fast\n%f = fsub %a, %c\n%result = fmul %f, %e";
    for chip in CHIPS {
        let listing = verified(&vertex_shader("", body), &Target::new(chip), &Options::default(), 0.0).listing;
        assert!(!listing.contains('#'), "{listing}");
    }
}

/// Some of these products with the reciprocal are not whole.
#[test]
fn an_exact_quotient_by_a_constant_needs_no_comparison() {
    let body = "%bits = bitcast i32 %x\n%small = and %bits, 1023\n%whole = s_to_f f32 %small\n%multiple = fmul %whole, 41.0\n\
                %exact = fdiv %multiple, 41.0\n%other = fdiv %y, 41.0\n%none = fsub %exact, %whole\n%result = fadd %none, %other";
    for chip in CHIPS {
        let listing = verified(&vertex_shader("", body), &Target::new(chip), &Options::default(), 0.0).listing;
        assert!(listing.contains("RNDNE") && !listing.contains("SETE"), "{listing}");
    }
}
