//! Faults that are planted between the phases, as a bug in one of them would leave its result. Nothing is simulated.

use alloc::format;
use alloc::string::ToString;
use alloc::vec;

use crate::arena::Arena;
use crate::error::Result;
use crate::r600::allocate::{self, Allocation, coalesce};
use crate::r600::backend::{Effort, LADDER};
use crate::r600::isa::AluOp;
use crate::r600::mir::{self, Flags, Graph, Kind, Mark, NodeId, PhiRole};
use crate::r600::schedule::{self, LiveRanges};
use crate::r600::{Chip, Target, select, stages};
use crate::{Buffer, ErrorKind, Options, Passes, compile_then};

const BUDGET: u16 = 32;

/// More values wait for the end of the chain than a register has channels.
const STRAIGHT: &str = "
    %a = rcp %x
    %b = rcp %a
    %c = rcp %b
    %d = rcp %c
    %e = rcp %d
    %f = rcp %e
    %g = fmin %f, %e
    %h = fmax %g, %d
    %i = fmin %h, %c
    %j = fmax %i, %b
    %result = fmin %j, %a";

/// The new `%i` is ready at once, but the old one is read after two more steps. `%k` is read early in each trip.
const LOOP: &str = "
    %k = rcp %y
    jump head
head: loop merge done
    %i = phi f32 [entry: %x], [body: %next]
    %sum = phi f32 [entry: %y], [body: %more]
    %over = flt %k, %i
    branch %over, done, body merge body
body:
    %p = fract %sum
    %q = floor %p
    %more = fmin %q, %i
    %next = fadd %i, 1.0
    jump head
done:
    %result = phi f32 [head: %sum]";

/// `%a` is an input of the phi, and is needed after it too.
const IF: &str = "
    %a = rcp %x
    %less = flt %x, %y
    branch %less, then, else merge join
then:
    %b = sqrt %y
    jump join
else:
    jump join
join:
    %c = phi f32 [then: %b], [else: %a]
    %result = fmin %c, %a";

#[derive(Clone, Copy)]
struct Faults<'f> {
    after_selection: &'f dyn Fn(&mut Graph),
    after_coalescing: &'f dyn Fn(&mut Graph),
    after_scheduling: &'f dyn Fn(&Graph, &mut LiveRanges),
}

const NONE: Faults = Faults { after_selection: &|_| {}, after_coalescing: &|_| {}, after_scheduling: &|_, _| {} };

fn compile_with(body: &str, chip: Chip, faults: Faults) -> Result<()> {
    let shader = format!(
        "kiln-ir 1\nshader vertex\n@in = variable input f32x2 location=0\n@out = variable output f32 location=0\n\
         entry:\n%x = load f32 @in, 0\n%y = load f32 @in, 4\n{body}\nstore @out, 0, %result\nreturn\n"
    );
    let (options, target) = (Options { passes: Passes::empty(), ..Options::default() }, &Target::new(chip));
    let (mut memory, mut more) = (vec![0; 1 << 18], vec![0; 1 << 18]);
    let checked = compile_then(shader.as_bytes(), &mut memory, &options, target, |_, ir| {
        let arena = Arena::new(&mut more, Buffer::Scratch);
        arena.scratch().call(|scratch| {
            let Effort { policy, limits } = Effort::at(LADDER[0], BUDGET);
            let mut graph = (stages::choose(ir, target)?.select)(
                select::Job { ir, target, policy: &policy, output_layout: None, geometry: None },
                scratch,
            )?
            .0
            .graph;
            (faults.after_selection)(&mut graph);
            mir::verify::run(&graph, scratch)?;
            coalesce::run(&mut graph, scratch)?;
            (faults.after_coalescing)(&mut graph);
            let (code, mut ranges) = schedule::run(&graph, target, limits, scratch)?;
            (faults.after_scheduling)(&graph, &mut ranges);
            allocate::run(&graph, &mut ranges, BUDGET.into(), scratch)?.unwrap();
            let (allocation, mut words) =
                (Allocation { graph: &graph, ranges: &ranges }, vec![[0; 2]; code.layout().pairs]);
            code.assemble(&graph, &allocation.placement(scratch).unwrap(), &mut words);
            super::run(words.as_flattened(), &code, &allocation, scratch)
        })
    });
    checked.unwrap()
}

#[track_caller]
fn assert_caught(body: &str, faults: Faults, cause: &str) {
    for chip in [Chip::Rv730, Chip::Cypress, Chip::Cayman] {
        assert_eq!(compile_with(body, chip, NONE), Ok(()), "{chip}");
        let Err(error) = compile_with(body, chip, faults) else { panic!("{chip}: the fault is not caught") };
        assert!(error.kind() == ErrorKind::Internal && error.to_string().contains(cause), "{chip}: {error}");
    }
}

fn first(graph: &Graph, op: AluOp) -> NodeId {
    graph.ids().find(|&id| graph.nodes[id].as_alu().is_some_and(|alu| alu.op == op)).unwrap()
}

#[test]
fn a_register_that_is_freed_early_is_caught() {
    let free_at_once = |graph: &Graph, ranges: &mut LiveRanges| {
        for node in graph.nodes.iter().filter(|node| node.as_alu().is_some()) {
            let range = &mut ranges.of[node.vreg];
            range.span.end = range.span.end.min(range.span.start + 1);
        }
    };
    assert_caught(STRAIGHT, Faults { after_scheduling: &free_at_once, ..NONE }, "does not find the value");
}

/// Only the second trip would read the wrong value.
#[test]
fn a_value_that_is_not_kept_for_the_next_trip_is_caught() {
    let share_with_a_later_value = |graph: &mut Graph| {
        let (limit, later) = (first(graph, AluOp::RecipIeee), first(graph, AluOp::Floor));
        (graph.nodes[later].vreg, graph.nodes[later].flags) = (graph.nodes[limit].vreg, Flags::KEEP);
    };
    assert_caught(LOOP, Faults { after_coalescing: &share_with_a_later_value, ..NONE }, "does not find the value");
}

#[test]
fn a_phi_that_is_written_too_soon_is_caught() {
    let forget_the_order = |graph: &mut Graph| {
        let next = first(graph, AluOp::Add);
        assert!(core::mem::take(&mut graph.nodes[next].overwrites).is_some(), "the sum goes straight to its phi");
    };
    assert_caught(LOOP, Faults { after_coalescing: &forget_the_order, ..NONE }, "does not find the value");
}

#[test]
fn coalescing_over_a_live_value_is_caught() {
    let take_over = |graph: &mut Graph| {
        let copy = *graph.hints.iter().find(|hint| hint.offers_source).unwrap();
        let (own, live) = (graph.nodes[copy.phi].vreg, graph.nodes[copy.source].vreg);
        assert_ne!(own, live);
        graph.nodes.iter_mut().filter(|node| node.vreg == own).for_each(|node| node.vreg = live);
        graph.remove(copy.node);
    };
    assert_caught(IF, Faults { after_coalescing: &take_over, ..NONE }, "does not find the value");
}

#[test]
fn a_copy_that_is_lost_on_an_edge_is_caught() {
    let lose = |graph: &mut Graph| {
        let copy = *graph.hints.iter().find(|hint| hint.role == PhiRole::Edge).unwrap();
        graph.remove(copy.node);
    };
    assert_caught(IF, Faults { after_coalescing: &lose, ..NONE }, "an edge does not bring its input");
}

#[test]
fn a_graph_that_breaks_an_invariant_is_caught() {
    fn find(graph: &Graph, kind: impl Fn(Kind) -> bool) -> NodeId {
        graph.ids().find(|&id| kind(graph.nodes[id].kind)).unwrap()
    }
    type Plant = fn(&mut Graph);
    let cases: [(Plant, &str); 6] = [
        (|graph| graph.nodes[NodeId::FIRST].uses += 1, "miscounted"),
        (|graph| graph.nodes[NodeId::FIRST].src[0] = mir::Src::node(NodeId::FIRST), "does not come before"),
        (|graph| graph.nodes[NodeId::FIRST].flags |= Flags::FOLLOWS, "nothing leads"),
        (|graph| graph.remove(find(graph, |kind| matches!(kind, Kind::Test(_)))), "the wrong kind of node"),
        (|graph| graph.remove(find(graph, |kind| matches!(kind, Kind::Mark(Mark::If, _)))), "do not nest"),
        (|graph| graph.hints[0u8].phi = NodeId::FIRST, "hint is wrong"),
    ];
    for (plant, cause) in cases {
        assert_caught(IF, Faults { after_selection: &plant, ..NONE }, cause);
    }
}
