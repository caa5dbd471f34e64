//! Loop canonicalisation, case by case.

use shaderkiln::arena::Arena;
use shaderkiln::passes::Report;
use shaderkiln::{Buffer, ErrorKind, Passes, ir};

use crate::support::{ARENA_BYTES, Optimized, TIDYING, case_of, optimize_text, results, with_passes};

const START: &str = "kiln-ir 1
shader compute size_x=2 size_y=1 size_z=1
@in = variable uniform bytes=4
@out = variable global binding=1 bytes=8
entry:
    %n = load i32 @in, 0";

/// Checks the results, that there is one loop whose phis have two inputs, and that a second run changes nothing.
fn canonicalize(body: &str) -> Optimized {
    let (source, case) = (format!("{START}\n{body}"), case_of((0..12).map(|n| vec![n]), 2));
    let options = with_passes(Passes::CANONICALIZE_LOOPS | TIDYING);
    let once = optimize_text(&source, &options, &case);
    once.assert_same(&source, 0.0);
    assert_eq!(once.count(": loop"), 1, "{}", once.text);
    assert!(header_phis(&once).iter().all(|inputs| inputs.len() == 2), "{}", once.text);
    let twice = optimize_text(&once.text, &options, &case);
    assert_eq!((twice.report, &twice.text), (Report::default(), &once.text));
    once
}

/// The values that a phi's line names.
fn inputs(line: &str) -> Vec<&str> {
    line.split('[').skip(1).filter_map(|input| input.split([' ', ']']).nth(1)).collect()
}

fn header_phis(optimized: &Optimized) -> Vec<Vec<&str>> {
    let lines = optimized.text.lines().skip_while(|line| !line.contains(": loop")).skip(1);
    lines.take_while(|line| line.contains("= phi")).map(inputs).collect()
}

/// What follows the `=` in a value's line.
fn definition<'t>(optimized: &'t Optimized, value: &str) -> &'t str {
    optimized.text.lines().find_map(|line| line.trim().strip_prefix(value)?.strip_prefix(" = ")).unwrap()
}

/// Goes round from `odd` with `from_odd`, and from `even` with `from_even`.
fn two_latches(hint: &str, work: &str, from_odd: &str, from_even: &str) -> String {
    format!(
        "    jump head
head: loop {hint}
    %i = phi i32 [entry: 0], [odd: {from_odd}], [even: {from_even}]
    %j = add %i, 3
    %more = ult %i, %n
    branch %more, body, done
body:
    {work}
    %bit = and %i, 1
    %is_odd = ne %bit, 0
    branch %is_odd, odd, even
odd:
    %one = add %i, 1
    store @out, 4, %i
    jump head
even:
    %two = add %i, 2
    jump head
done:
    store @out, 0, %i
    return"
    )
}

#[test]
fn back_edges_with_different_values_meet_in_a_phi() {
    let optimized = canonicalize(&two_latches("dont_unroll", "", "%one", "%two"));
    let at_latch = definition(&optimized, header_phis(&optimized)[0][1]);
    let steps: Vec<&str> = inputs(at_latch).iter().map(|step| definition(&optimized, step)).collect();
    assert!(matches!(steps[..], [one, two] if one.ends_with(", 1") && two.ends_with(", 2")), "{}", optimized.text);
    assert_eq!((optimized.report.rewrites(Passes::CANONICALIZE_LOOPS), optimized.count("dont_unroll")), (1, 1));
}

#[test]
fn back_edges_with_one_value_need_no_phi() {
    let optimized = canonicalize(&two_latches("", "", "%j", "%j"));
    assert!(definition(&optimized, header_phis(&optimized)[0][1]).starts_with("add"), "{}", optimized.text);
}

#[test]
fn a_barrier_is_not_copied_and_is_reached_as_often() {
    let work = "%old = atomic i32 @out, 4, 1 op=add\n    barrier control buffer";
    let optimized = canonicalize(&two_latches("", work, "%one", "%two").replace("store @out, 4, %i", ""));
    assert_eq!(optimized.count("barrier"), 1);
    // Two invocations each pass it with i = 0, 2 and 4.
    assert_eq!(results(&optimized.after[5]), [6, 6]);
}

const COUNT_TO_TEN: &str = "
    %next = add %i, 2
    %more = ult %next, 10
    branch %more, head, done
done:
    store @out, 0, %next
    return";

#[test]
fn two_entering_edges_get_one_preheader() {
    let optimized = canonicalize(&format!(
        "    %low = ult %n, 4
    branch %low, left, right
left:
    jump head
right:
    jump head
head:
    %i = phi i32 [left: %n], [right: 1], [head: %next]{COUNT_TO_TEN}"
    ));
    assert_eq!(inputs(definition(&optimized, header_phis(&optimized)[0][0])).len(), 2, "{}", optimized.text);
}

#[test]
fn an_entering_edge_of_a_branch_gets_a_preheader() {
    let optimized = canonicalize(&format!(
        "    %low = ult %n, 4
    branch %low, head, skip
skip:
    return
head:
    %i = phi i32 [entry: %n], [head: %next]{COUNT_TO_TEN}"
    ));
    let lines: Vec<&str> = optimized.text.lines().collect();
    let header = lines.iter().position(|line| line.contains(": loop")).unwrap();
    assert!(lines[header - 1].trim().starts_with("jump"), "{}", optimized.text);
}

#[test]
fn all_cases_of_a_switch_go_round_through_one_latch() {
    let optimized = canonicalize(
        "    jump head
head:
    %i = phi i32 [entry: %n], [head: 4], [second: 7], [third: 1]
    %is_one = eq %i, 1
    branch %is_one, head, second
second:
    %is_four = eq %i, 4
    branch %is_four, head, third
third:
    %is_nine = eq %i, 9
    branch %is_nine, head, done
done:
    store @out, 0, %i
    return",
    );
    assert_eq!(optimized.count("jump loop"), 2, "{}", optimized.text);
    assert_eq!(results(&optimized.after[9])[0], 7);
}

#[test]
fn a_canonical_loop_is_left_alone() {
    let optimized = canonicalize(
        "    jump head
head: loop merge done
    %i = phi i32 [entry: %n], [again: %next]
    %next = add %i, 2
    %over = ule 10, %next
    branch %over, done, again merge again
again:
    jump head
done:
    %last = phi i32 [head: %next]
    store @out, 0, %last
    return",
    );
    assert_eq!(optimized.report, Report::default());
}

#[test]
fn a_cycle_with_two_entries_is_refused() {
    let source = format!(
        "{START}
    %low = ult %n, 4
    branch %low, left, right
left:
    jump right
right:
    branch %low, left, done
done:
    return"
    );
    let mut memory = vec![0; ARENA_BYTES];
    let arena = Arena::new(&mut memory, Buffer::Arena);
    let error = ir::text::parse(source.as_bytes(), &arena, arena.scratch()).err().unwrap();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(error.to_string().contains("irreducible"), "{error}");
}
