//! The chip's operations on doubles, in the form that `legalize/wide/hardware.rs` leaves them in.
//!
//! Each is a leader and its followers. They read the high dwords first, and give the low dword first.
//!
//! | Operations | Slots read | Result |
//! | --- | --- | --- |
//! | sum, minimum, maximum, fraction | high, low | both |
//! | comparisons, and to a float | high, low | the first |
//! | from a float | the float, zero | both |
//! | product, fused sum | high, high, high, low | the first two |
//! | reciprocal and its root | high and low, three times | the first two |
//!
//! The slots of one operation cannot be parted, so their operands must suit one group, whatever the scheduler decides: two
//! halves of uniforms, four literals, and three registers of any one channel.

use super::Context;
use super::builder::{Builder, SIGN};
use crate::bounded::Bounded;
use crate::error::{Error, Result};
use crate::ir::{Op, Record, Type, Value};
use crate::r600::isa::AluOp::{self, *};
use crate::r600::isa::{AluFlags, GROUP_LITERALS};
use crate::r600::mir::{Channel, Channels, Class, Node, NodeId, Src};

const CONSTANT_PORTS: usize = 2;
const READ_PORTS: u8 = 3;

const NOT_LEGAL: Error = Error::internal("a 64-bit value has not been legalised");

/// The high dwords of up to three operands, and then the low ones.
type Dwords = [[Src; 3]; 2];

/// Selects an instruction that takes or gives 64 bits. A double's own operand is its leader, and is never spilled.
#[inline(never)]
pub(super) fn select(cx: &mut Context, value: Value, record: &Record) -> Result<()> {
    let [a, b] = record.pair();
    let (op, operands) = match record.op() {
        Op::Pack64 => return Ok(()),
        Op::Bitcast => {
            cx.give(value, cx.given(a));
            return Ok(());
        }
        Op::Low32 | Op::High32 => {
            let leader = cx.given(a).as_node().ok_or(NOT_LEGAL)?;
            cx.define(value, Src::node(leader.plus((record.op() == Op::High32).into())));
            return Ok(());
        }
        Op::FConvert if record.ty() == Type::F64 => {
            let slots = [cx.value(a), Src::ZERO].map(|operand| [operand, Src::NONE, Src::NONE]);
            let leader = add_slots(&mut cx.mir, Flt32ToFlt64, &slots);
            cx.give(value, leader);
            return Ok(());
        }
        Op::FLt => (Setgt64, [b, a, Value::NONE]),
        Op::FLe => (Setge64, [b, a, Value::NONE]),
        other => (alu_op(other).ok_or(NOT_LEGAL)?, record.triple()),
    };
    let [high, low] = dwords(cx, op, operands)?;
    let both = [high[0], low[0], Src::NONE];
    let slots: &[[Src; 3]] = match op {
        Mul64 | Fma64 => &[high, high, high, low],
        Recip64 | Recipsqrt64 => &[both; 3],
        _ => &[high, low],
    };
    let leader = add_slots(&mut cx.mir, op, slots);
    if record.ty() == Type::F64 {
        cx.give(value, leader);
    } else {
        cx.define(value, leader);
    }
    Ok(())
}

fn alu_op(op: Op) -> Option<AluOp> {
    Some(match op {
        Op::FAdd => Add64,
        Op::FMul => Mul64,
        Op::Fma => Fma64,
        Op::FMin => Min64,
        Op::FMax => Max64,
        Op::Fract => Fract64,
        Op::Rcp => Recip64,
        Op::Rsqrt => Recipsqrt64,
        Op::FEq => Sete64,
        Op::FNe => Setne64,
        Op::FConvert => Flt64ToFlt32,
        _ => return None,
    })
}

/// Gives the first.
fn add_slots(mir: &mut Builder, op: AluOp, slots: &[[Src; 3]]) -> Src {
    let mut leader = NodeId::NONE;
    for (&operands, channel) in slots.iter().zip(Channel::ALL) {
        mir.add_with(&mut leader, Node::alu(op, operands).in_channel(channel));
    }
    Src::node(leader)
}

fn dwords(cx: &mut Context, op: AluOp, operands: [Value; 3]) -> Result<Dwords> {
    let (mut dwords, mut signs) = ([[Src::NONE; 3]; 2], [(false, false); 3]);
    for (place, operand) in operands.into_iter().enumerate().filter(|(_, operand)| operand.is_some()) {
        let pack = &cx.ir[cx.ir[operand].lhs()];
        if cx.ir[operand].op() != Op::Bitcast || pack.op() != Op::Pack64 {
            return Err(NOT_LEGAL);
        }
        let [low, high] = pack.pair().map(|dword| cx.value(dword));
        // What changes only the sign bit is a modifier of the high dword.
        let without = |high, op, constant| cx.mir.as_with(op, high).filter(|it| it.1 == constant).map(|it| it.0);
        let negated = without(high, XorInt, SIGN);
        let absolute = without(negated.unwrap_or(high), AndInt, !SIGN).filter(|_| !op.is_op3());
        (dwords[0][Bounded(place)], dwords[1][Bounded(place)]) = (absolute.or(negated).unwrap_or(high), low);
        signs[Bounded(place)] = (absolute.is_some(), negated.is_some());
    }
    fit_constants(&mut cx.mir, &mut dwords);
    fit_read_ports(&mut cx.mir, &mut dwords);
    for (high, (is_absolute, is_negated)) in dwords[0].iter_mut().zip(signs) {
        *high = if is_absolute { high.absolute() } else { *high }.negated_if(is_negated);
    }
    Ok(dwords)
}

/// Copies to registers the uniforms and literals that a group has no room for.
fn fit_constants(mir: &mut Builder, dwords: &mut Dwords) {
    fn admit<const N: usize>(taken: &mut heapless::Vec<u32, N>, key: u32) -> bool {
        taken.contains(&key) || taken.push(key).is_ok()
    }
    let (mut ports, mut literals) =
        (heapless::Vec::<_, CONSTANT_PORTS>::new(), heapless::Vec::<_, GROUP_LITERALS>::new());
    for dword in dwords.as_flattened_mut() {
        let fits = match dword.class() {
            Class::Constant => admit(&mut ports, dword.constant_port(true)),
            Class::Literal => admit(&mut literals, mir.constant(*dword).unwrap_or_default()),
            Class::Node | Class::Fixed => true,
        };
        if !fits {
            *dword = mir.in_register(*dword);
        }
    }
}

/// The channels that a node's result may end up in. An operation of two slots may move from xy to zw.
fn possible_channels(mir: &Builder, id: NodeId) -> Channels {
    let node = mir.node(id);
    let takes_two = |op: AluOp| op.has(AluFlags::DOUBLE) && !matches!(op, Mul64 | Fma64 | Recip64 | Recipsqrt64);
    if node.as_alu().is_some_and(|alu| takes_two(alu.op)) {
        node.channels | Channels::from_bits_truncate(node.channels.bits() << 2)
    } else {
        node.channels
    }
}

/// Makes sure that no channel is read more than three times, by giving channels to values that have none, or to copies.
fn fit_read_ports(mir: &mut Builder, dwords: &mut Dwords) {
    // The second operand of a slot needs no port if it is the first again.
    let repeats = dwords.map(|[first, second, _]| first == second);
    let reads_of = |dwords: &Dwords, at: usize| {
        dwords[Bounded(at / 3)][at % 3].as_node().filter(|_| at % 3 != 1 || !repeats[Bounded(at / 3)])
    };
    let (mut room, mut left) = ([READ_PORTS; 4], (0..6).filter_map(|at| reads_of(dwords, at)).count() as u8);
    if left <= READ_PORTS {
        return;
    }
    let is_open =
        core::array::from_fn::<_, 6, _>(|at| reads_of(dwords, at).is_some_and(|id| mir.node(id).channels.is_all()));
    let by_openness = |wanted| (0..6).filter(move |&at| is_open[Bounded(at)] == wanted);
    for at in by_openness(false).chain(by_openness(true)) {
        let Some(mut id) = reads_of(dwords, at) else { continue };
        let mut channels = possible_channels(mir, id);
        left -= 1;
        let fits = channels.each().all(|channel| room[channel] != 0)
            && room.iter().sum::<u8>() >= left + channels.bits().count_ones() as u8;
        if !fits {
            if !mir.node(id).is_free_alu() {
                id = mir.add(Node::mov(Src::node(id)));
            }
            channels =
                Channels::only(Channel::ALL.into_iter().max_by_key(|&channel| room[channel]).unwrap_or_default());
            (mir.node_mut(id).channels, dwords[Bounded(at / 3)][at % 3]) = (channels, Src::node(id));
        }
        channels.each().for_each(|channel| room[channel] = room[channel].saturating_sub(1));
    }
    for (slot, _) in dwords.iter_mut().zip(repeats).filter(|(_, repeats)| *repeats) {
        slot[1] = slot[0];
    }
}
