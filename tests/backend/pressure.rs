//! More live values than registers, and arrays of every size.

use shaderkiln::r600::{Chip, Target};
use shaderkiln::{Options, Passes};

use crate::{CHIPS, Verified, verified, vertex_shader};

fn strict() -> Options<'static> {
    let mut options = Options::default();
    options.strict_math = true;
    options
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

/// Each value needs the one before, and they are summed from the last back, so no order of work keeps fewer live.
fn all_live_at_once(scalars: usize) -> String {
    let made =
        lines(scalars, |i| format!("%p{i} = fmul %v{i}, 1.37\n%q{i} = fadd %p{i}, %y\n%v{} = fract %q{i}", i + 1));
    let summed = lines(scalars, |i| format!("%s{} = fsub %v{}, %s{i}", i + 1, scalars - i));
    vertex_shader(
        "",
        &format!("%v0 = fract %x\n{made}%s0 = fmul %v{scalars}, %z\n{summed}%result = fadd %s{scalars}, %w"),
    )
}

#[test]
fn two_hundred_vec4_live_at_once_give_the_right_values() {
    for chip in CHIPS {
        let Verified { registers, .. } = verified(&all_live_at_once(800), &Target::new(chip), &strict(), 0.0);
        assert!(registers.scratch_dwords > 0, "{chip}");
    }
}

#[test]
fn nothing_is_spilled_while_the_registers_suffice() {
    for chip in CHIPS {
        let Verified { registers, .. } = verified(&all_live_at_once(400), &Target::new(chip), &strict(), 0.0);
        assert_eq!(registers.scratch_dwords, 0, "{chip}");
    }
}

#[test]
fn a_loop_can_carry_more_values_than_there_are_registers() {
    const CARRIED: usize = 100;
    let first = lines(CARRIED, |i| format!("%first{i} = fadd %x, {i}.0"));
    // Each phi takes its neighbour's value, so a copy in the wrong order shows.
    let phis = lines(CARRIED, |i| format!("%c{i} = phi f32 [entry: %first{i}], [body: %c{}]", (i + 1) % CARRIED));
    let last = lines(CARRIED, |i| format!("%e{i} = phi f32 [head: %c{i}]"));
    let summed = lines(CARRIED, |i| format!("%h{i} = fmul %s{i}, 0.9\n%s{} = fadd %h{i}, %e{i}", i + 1));
    let body = format!(
        "{first}%bits = bitcast i32 %y\n%trips = and %bits, 7\njump head\nhead: loop merge done\n{phis}\
         %i = phi i32 [entry: 0], [body: %next]\n%ends = ule %trips, %i\nbranch %ends, done, body merge body\n\
         body:\n%next = add %i, 1\njump head\ndone:\n{last}%s0 = fadd %z, %w\n{summed}%result = fneg %s{CARRIED}"
    );
    for chip in CHIPS {
        for share in [None, Some(8)] {
            let mut target = Target::new(chip);
            target.max_gprs = share;
            let Verified { registers, .. } = verified(&vertex_shader("", &body), &target, &strict(), 0.0);
            assert!(registers.gprs() <= share.map_or(124, u32::from), "{chip}");
        }
    }
}

#[test]
fn arrays_go_to_registers_while_they_fit_and_then_to_scratch_memory() {
    for (elements, is_in_scratch) in [(32, false), (1024, true)] {
        let filled = lines(elements, |i| format!("%f{i} = fadd %z, {i}.0\nstore @array, {}, %f{i}", 4 * i));
        let offsets: String = ["x", "y"]
            .map(|of| {
                format!("%b{of} = bitcast i32 %{of}\n%i{of} = and %b{of}, {}\n%o{of} = shl %i{of}, 2\n", elements - 1)
            })
            .concat();
        let body = format!(
            "{filled}{offsets}%old = load f32 @array, %ox\nstore @array, %ox, %w\n%a = load f32 @array, %oy\n%b = load f32 @array, %ox\n%d = fsub %a, %old\n%result = fmul %d, %b"
        );
        let shader = vertex_shader(&format!("@array = variable private bytes={}", 4 * elements), &body);
        let mut options = strict();
        options.passes = Passes::empty();
        for chip in CHIPS {
            let Verified { registers, .. } = verified(&shader, &Target::new(chip), &options, 0.0);
            assert_eq!(registers.scratch_dwords > 0, is_in_scratch, "{chip}");
        }
    }
}

#[test]
fn an_array_starts_as_zeros_in_registers_and_in_scratch_memory() {
    for elements in [8, 1024] {
        let body = "%bits = bitcast i32 %x\n%at = and %bits, 12\nstore @array, %at, %y\n\
                    %a = load f32 @array, 4\n%b = load f32 @array, 28\n%result = fadd %a, %b";
        let shader = vertex_shader(&format!("@array = variable private bytes={}", 4 * elements), body);
        for chip in CHIPS {
            let Verified { registers, .. } = verified(&shader, &Target::new(chip), &strict(), 0.0);
            assert_eq!(registers.scratch_dwords > 0, elements > 8, "{chip}");
        }
    }
}

/// The uniform at a run-time offset takes a fetch, which ends the clause between two uses of one index.
#[test]
fn an_array_index_is_loaded_again_in_each_clause() {
    let filled = lines(8, |i| format!("%f{i} = fadd %z, {i}.0\nstore @array, {}, %f{i}", 4 * i));
    let body = format!(
        "{filled}%bits = bitcast i32 %x\n%index = and %bits, 7\n%at = shl %index, 2\n%old = load f32 @array, %at\n\
         %key = bitcast i32 %old\n%row = and %key, 255\n%offset = shl %row, 4\n%new = load f32 @u, %offset\n\
         store @array, %at, %new\n%a = load f32 @array, 0\n%b = load f32 @array, %at\n%result = fsub %a, %b"
    );
    let shader = vertex_shader("@array = variable private bytes=32", &body);
    let mut options = strict();
    options.passes = Passes::empty();
    for chip in CHIPS {
        let Verified { listing, .. } = verified(&shader, &Target::new(chip), &options, 0.0);
        assert!(listing.matches("MOVA").count() >= 2, "{listing}");
    }
}

/// Flattened, or with a home for each phi, the nest would need a register for every level.
#[test]
fn a_deep_nest_needs_few_registers() {
    const DEPTH: usize = 200;
    let opened = lines(DEPTH, |i| {
        let inner = i + 1;
        format!(
            "%c{i} = flt 0.01, %v{i}\nbranch %c{i}, in{inner}, out{i} merge out{i}\n\
             in{inner}:\n%p{i} = fmul %v{i}, 3.7\n%v{inner} = fract %p{i}"
        )
    });
    let closed = lines(DEPTH, |step| {
        let (i, inner) = (DEPTH - 1 - step, DEPTH - step);
        let (block, value) = if step == 0 { ("in", "v") } else { ("out", "r") };
        format!("jump out{i}\nout{i}:\n%r{i} = phi f32 [{block}{inner}: %{value}{inner}], [in{i}: %v{i}]")
    });
    let shader = vertex_shader("", &format!("jump in0\nin0:\n%v0 = fract %x\n{opened}{closed}%result = fneg %r0"));
    for chip in CHIPS {
        let Verified { registers, .. } = verified(&shader, &Target::new(chip), &strict(), 0.0);
        assert!(registers.gprs() <= 12 && registers.scratch_dwords == 0, "{chip}: {} registers", registers.gprs());
    }
}

#[test]
fn a_spilled_value_is_read_back_only_where_it_is_far_and_a_busy_one_stays() {
    const SCALARS: usize = 600;
    let Verified { registers, counts, .. } =
        verified(&all_live_at_once(SCALARS), &Target::new(CHIPS[4]), &strict(), 0.0);
    assert!(counts.fetches <= registers.scratch_dwords, "{} fetches", counts.fetches);
    assert!(registers.scratch_dwords < SCALARS as u32 / 2);
}

#[test]
fn dead_phis_of_a_loop_take_no_registers_even_without_the_passes() {
    let dead: String =
        (0..600).map(|at| format!("%d{at} = phi f32 [entry: %x], [next: %d{}]\n", (at + 1) % 600)).collect();
    let body = format!(
        "jump head\nhead: loop merge done\n%sum = phi f32 [entry: %x], [next: %more]\n{dead}\
         %is_over = flt 4.0, %sum\nbranch %is_over, done, next merge next\nnext:\n%more = fadd %sum, 1.0\njump head\n\
         done:\n%result = phi f32 [head: %sum]"
    );
    let mut options = Options::default();
    options.passes = Passes::empty();

    let program = verified(&vertex_shader("", &body), &Target::new(Chip::Cypress), &options, 0.0);

    assert!(program.registers.gprs() < 4 && program.registers.scratch_dwords == 0, "{}", program.listing);
}

fn with_budget(chip: Chip, registers: u8) -> Target<'static> {
    let mut target = Target::new(chip);
    target.max_gprs = Some(registers);
    target
}

/// `%result` is made from `%{name}0` and the others in turn, so that each counts.
fn folded(name: &str, count: usize) -> String {
    let steps = lines(count, |i| format!("%half{i} = fmul %fold{i}, 0.9\n%fold{} = fadd %half{i}, %{name}{i}", i + 1));
    format!("%fold0 = fneg %w\n{steps}%result = fneg %fold{count}")
}

/// The checker sees it if one of them shares the register of the address.
#[test]
fn the_scalars_that_one_clause_fetches_share_registers() {
    let loads = lines(8, |i| format!("%o{i} = add %at, {}\n%u{i} = load f32 @u, %o{i}", 16 * i));
    let body = format!("%bits = bitcast i32 %x\n%row = and %bits, 7\n%at = shl %row, 4\n{loads}{}", folded("u", 8));
    for chip in CHIPS {
        let Verified { registers, counts, listing } =
            verified(&vertex_shader("", &body), &Target::new(chip), &strict(), 0.0);
        assert!(counts.fetch_clauses == 1 && registers.gprs() <= 4, "{listing}");
    }
}

/// Each level's more urgent work takes the first slots, which would leave the same one to every phi.
#[test]
fn the_phis_of_a_nest_are_spread_over_the_channels() {
    const DEPTH: usize = 40;
    let opened = lines(DEPTH, |i| {
        let inner = i + 1;
        format!(
            "%k{i} = fmul %v{i}, 1.7\n%a{i} = fract %v{i}\n%b{i} = floor %v{i}\n%v{inner} = fsub %a{i}, %b{i}\n\
             %c{i} = flt -9.0, %v{inner}\nbranch %c{i}, in{inner}, out{i} merge out{i}\nin{inner}:"
        )
    });
    let closed = lines(DEPTH, |step| {
        let (i, inner) = (DEPTH - 1 - step, DEPTH - step);
        let (block, value) = if step == 0 { ("in", "v") } else { ("out", "r") };
        format!(
            "jump out{i}\nout{i}:\n%q{i} = phi f32 [{block}{inner}: %{value}{inner}], [in{i}: %k{i}]\n%r{i} = fract %q{i}"
        )
    });
    let shader = vertex_shader("", &format!("jump in0\nin0:\n%v0 = fract %x\n{opened}{closed}%result = fneg %r0"));
    let mut options = strict();
    options.passes = Passes::empty();
    for chip in CHIPS {
        let Verified { registers, .. } = verified(&shader, &Target::new(chip), &options, 0.0);
        assert!(registers.gprs() <= DEPTH as u32 / 4 + 2, "{chip}: {} registers", registers.gprs());
    }
}

#[test]
fn each_smaller_budget_spills_a_little_more_in_whole_elements() {
    const SCALARS: u32 = 120;
    for (chip, budget) in CHIPS.into_iter().flat_map(|chip| [10, 16, 22, 28].map(|budget| (chip, budget))) {
        let Verified { registers, counts, listing } =
            verified(&all_live_at_once(SCALARS as usize), &with_budget(chip, budget), &strict(), 0.0);
        let (budget, spilled) = (u32::from(budget), registers.scratch_dwords);
        assert!((budget / 2..=budget).contains(&registers.gprs()), "{chip}: {} of {budget}", registers.gprs());
        assert!((1..=SCALARS - 2 * budget + 4).contains(&spilled), "{chip}: {spilled} spilled for {budget}");
        assert!(listing.matches("MEM_SCRATCH").count() as u32 + counts.fetches <= spilled / 2, "{listing}");
        assert!(2 * counts.fetch_clauses <= counts.fetches + 1, "{listing}");
    }
}

/// Each block makes one value, so an element is filled by several writes before anything reads it.
#[test]
fn values_from_many_blocks_fit_the_smallest_budgets() {
    const IFS: usize = 24;
    let made = lines(IFS, |i| {
        let next = i + 1;
        format!(
            "%v{next} = fsub %r{i}, %y\n%c{i} = flt %v{next}, %z\nbranch %c{i}, then{i}, at{next} merge at{next}\n\
             then{i}:\n%t{i} = fract %v{next}\njump at{next}\n\
             at{next}:\n%r{next} = phi f32 [then{i}: %t{i}], [at{i}: %x]"
        )
    });
    let steps = lines(IFS, |i| {
        format!("%d{i} = fsub %v{}, %r{}\n%e{i} = fmax %d{i}, %v{}", i * 7 % IFS + 1, i * 11 % IFS, i + 1)
    });
    let shader = vertex_shader("", &format!("jump at0\nat0:\n%r0 = fract %x\n{made}{steps}{}", folded("e", IFS)));
    let mut options = strict();
    options.passes = Passes::empty();
    for (chip, budget) in CHIPS.into_iter().flat_map(|chip| [3, 4, 6].map(|budget| (chip, budget))) {
        let Verified { registers, .. } = verified(&shader, &with_budget(chip, budget), &options, 0.0);
        assert!(registers.gprs() <= budget.into(), "{chip}");
    }
}

#[test]
fn spilled_outputs_need_not_fit_at_once() {
    const OUTPUTS: usize = 20;
    let declared = lines(OUTPUTS, |i| format!("@o{i} = variable output f32x4 location={}", i + 1));
    let made = lines(4 * OUTPUTS, |i| format!("%p{i} = fmul %v{i}, 1.37\n%v{} = fract %p{i}", i + 1));
    let stored = lines(OUTPUTS, |i| {
        let [x, y, z, w] = [1, 2, 3, 4].map(|lane| 4 * i + lane);
        format!("%all{i} = vector %v{x}, %v{y}, %v{z}, %v{w}\nstore @o{i}, 0, %all{i} align=16")
    });
    let shader = vertex_shader(&declared, &format!("%v0 = fract %x\n{made}{stored}%result = fneg %y"));
    for chip in CHIPS {
        assert!(verified(&shader, &with_budget(chip, 8), &strict(), 0.0).registers.gprs() <= 8, "{chip}");
    }
}

const LATE_INPUTS: usize = 4;

/// Fills a table before it loads `%l0` and the others, until when each holds channel x of a register. With the vertex's
/// index they fill the budget, so only the last attempt fits. `rest` goes on from the table's `%element`.
fn verify_with_late_inputs(rest: &str) {
    let inputs = lines(LATE_INPUTS, |i| format!("@in{i} = variable input f32 location={}", i + 1));
    let declared =
        format!("{inputs}@id = variable input i32 built_in=VertexIndex\n@array = variable private bytes=128");
    let filled = lines(32, |i| format!("store @array, {}, {i}.5", 4 * i));
    let loaded = lines(LATE_INPUTS, |i| format!("%l{i} = load f32 @in{i}, 0"));
    let body = format!(
        "{filled}%id = load i32 @id, 0\n%row = and %id, 31\n%at = shl %row, 2\n%element = load f32 @array, %at\n{loaded}{rest}"
    );
    let mut options = strict();
    options.passes = Passes::empty();
    for chip in CHIPS {
        verified(&vertex_shader(&declared, &body), &with_budget(chip, LATE_INPUTS as u8 + 1), &options, 0.0);
    }
}

#[test]
fn inputs_that_are_loaded_late_may_fill_the_budget() {
    verify_with_late_inputs("%a = fsub %l0, %l1\n%b = fmax %l2, %l3\n%c = fmul %a, %b\n%result = fsub %c, %element");
}

/// R600 reads whole elements and copies each channel. If the unused copies stayed, channels y to w would seem to fill
/// up, and all the operands of the dot product would go to x.
#[test]
fn the_channels_that_a_reload_does_not_use_are_not_live() {
    let steps = lines(24, |i| format!("%v{} = fsub %l{}, %v{i}", i + 1, i % LATE_INPUTS));
    verify_with_late_inputs(&format!(
        "%v0 = fract %element\n{steps}%result = dot %v24, %l0, %v3, %l1, %v9, %l2, %v14, %l3"
    ));
}

/// Fills each of `arrays`, changes a row that is chosen at run time, and reads all of it back.
fn changed_arrays(arrays: usize, rows: usize, columns: usize) -> String {
    let dwords = rows * columns;
    let declared = lines(arrays, |array| format!("@a{array} = variable private bytes={}", 4 * dwords));
    let offsets = ["x", "y"].map(|of| {
        let row = format!("%b{of} = bitcast i32 %{of}\n%h{of} = ushr %b{of}, 17\n%i{of} = and %h{of}, {}", rows - 1);
        format!("{row}\n%o{of} = mul %i{of}, {}\n", 4 * columns)
    });
    let filled = lines(arrays * dwords, |i| {
        format!("%f{i} = fadd %z, {i}.0\nstore @a{}, {}, %f{i}", i / dwords, 4 * (i % dwords))
    });
    let changed = lines(arrays * columns, |i| {
        let (array, bytes) = (i / columns, 4 * (i % columns));
        format!(
            "%from{i} = add %ox, {bytes}\n%old{i} = load f32 @a{array}, %from{i}\n%new{i} = fneg %old{i}\n\
             %to{i} = add %oy, {bytes}\nstore @a{array}, %to{i}, %new{i}"
        )
    });
    let summed = lines(arrays * dwords, |i| {
        let read = format!("%r{i} = load f32 @a{}, {}", i / dwords, 4 * (i % dwords));
        format!("{read}\n%m{i} = fmul %r{i}, {i}.5\n%s{} = fadd %s{i}, %m{i}", i + 1)
    });
    let last = arrays * dwords;
    vertex_shader(
        &declared,
        &format!("{}{filled}{changed}%s0 = fneg %w\n{summed}%result = fneg %s{last}", offsets.concat()),
    )
}

#[test]
fn narrow_arrays_lie_side_by_side_and_long_ones_are_packed() {
    let mut options = strict();
    options.passes = Passes::FOLD;
    // How many arrays, their rows and columns, and the registers that they take.
    for (arrays, rows, columns, taken) in
        [(4, 8, 1, 8), (2, 8, 2, 8), (1, 128, 1, 32), (1, 64, 2, 32), (1, 64, 3, 48), (1, 32, 5, 40)]
    {
        for chip in CHIPS {
            let Verified { registers, listing, .. } =
                verified(&changed_arrays(arrays, rows, columns), &Target::new(chip), &options, 0.0);
            let highest =
                listing.split("R[").skip(1).filter_map(|rest| rest.split('+').next()?.parse::<u32>().ok()).max();
            assert!(registers.scratch_dwords == 0 && highest.is_some_and(|base| base < 2 + taken), "{listing}");
            assert!(registers.gprs() <= taken + 14, "{chip}, {rows} x {columns}: {}", registers.gprs());
        }
    }
}

#[test]
fn invariants_leave_a_loop_only_while_the_budget_can_hold_them() {
    let steps =
        lines(64, |i| format!("%k{i} = fmul %y, {i}.25\n%g{i} = fmin %v{i}, %k{i}\n%v{} = fsub %v{i}, %g{i}", i + 1));
    let body = format!(
        "%bits = bitcast i32 %z\n%trips = and %bits, 3\njump head\nhead: loop merge done\n\
         %v0 = phi f32 [entry: %x], [body: %v64]\n%i = phi i32 [entry: 0], [body: %next]\n\
         %ends = ule %trips, %i\nbranch %ends, done, body merge body\nbody:\n{steps}%next = add %i, 1\njump head\n\
         done:\n%result = phi f32 [head: %v0]"
    );
    let gprs = |budget| {
        let Verified { registers, .. } =
            verified(&vertex_shader("", &body), &with_budget(Chip::Cypress, budget), &strict(), 0.0);
        assert_eq!(registers.scratch_dwords, 0, "with {budget} registers");
        registers.gprs()
    };
    assert!(gprs(124) > 16 && gprs(12) <= 12);
}

#[test]
fn an_if_stays_where_the_budget_cannot_hold_both_arms_results() {
    const RESULTS: usize = 20;
    let arm = |name: &str, op: &str| lines(RESULTS, |i| format!("%{name}{i} = {op} %y, {i}.5"));
    let phis = lines(RESULTS, |i| format!("%r{i} = phi f32 [then: %t{i}], [else: %e{i}]"));
    let body = format!(
        "%less = flt %x, %z\nbranch %less, then, else merge join\nthen:\n{}jump join\nelse:\n{}jump join\njoin:\n{phis}{}",
        arm("t", "fadd"),
        arm("e", "fmul"),
        folded("r", RESULTS)
    );
    for (budget, stays) in [(124, false), (8, true)] {
        let Verified { registers, listing, .. } =
            verified(&vertex_shader("", &body), &with_budget(Chip::Cypress, budget), &strict(), 0.0);
        assert!(listing.contains("JUMP") == stays && registers.scratch_dwords == 0, "{listing}");
    }
}
