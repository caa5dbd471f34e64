//! Cuts a program's ALU clauses at every legal boundary, without the help of the clause markers.

use std::collections::BTreeSet;

use shaderkiln::internal::decode::{Alu, Cf, CfKind, Group, Program, Source};
use shaderkiln::internal::isa::*;
use shaderkiln::r600::Chip;

/// Whether one of `groups` reads something before any of them has set it.
fn is_live(groups: &[Group], reads: impl Fn(&Alu) -> bool, sets: impl Fn(&Alu) -> bool) -> bool {
    let first = groups.iter().find(|group| group.instructions().any(|alu| reads(alu) || sets(alu)));
    first.is_some_and(|group| group.instructions().any(reads))
}

fn is_legal_cut(before: &[Group], after: &[Group]) -> bool {
    let queued = |queue: usize| {
        let added = before.iter().flat_map(Group::instructions).filter(|alu| alu.queues()[queue]).count();
        added > before.iter().filter(|group| group.pops()[queue]).count()
    };
    let temporary_is_live = |gpr: u32, chan: u8| {
        let reads =
            |alu: &Alu| alu.operands().any(|operand| (operand.source, operand.chan) == (Source::Gpr(gpr as u8), chan));
        let sets = |alu: &Alu| {
            (alu.destination(), alu.chan(), alu.predicate()) == (Some(gpr as u8), chan.into(), pred_sel::OFF)
        };
        is_live(after, reads, sets)
    };
    !(after[0].operands().any(|operand| matches!(operand.source, Source::Pv | Source::Ps))
        || is_live(after, Alu::uses_ar, Alu::loads_ar)
        || is_live(after, |alu| alu.predicate() != pred_sel::OFF, Alu::updates_predicate)
        || (0..2).any(queued)
        || (FIRST_CLAUSE_TEMPORARY..GPR_COUNT).any(|gpr| (0..4).any(|chan| temporary_is_live(gpr, chan))))
}

/// What an instruction becomes, still with its old addresses. Each part of a clause keeps all its locks.
fn parts(code: &[u32], chip: Chip, cf: &Cf) -> Vec<[u32; 2]> {
    let CfKind::Alu(clause) = cf.kind else { return vec![cf.words] };
    let groups: Vec<_> = Program::new(code, chip.generation()).groups(&clause).map(Result::unwrap).collect();
    let (mut parts, mut start) = (Vec::new(), clause.address);
    for end in (1..=groups.len()).filter(|&end| end == groups.len() || is_legal_cut(&groups[..end], &groups[end..])) {
        parts.extend(cf.is_extended().then(|| code.as_chunks::<2>().0[cf.address as usize]));
        let (next, op) = (groups[end - 1].end as u32 / 2, if end == groups.len() { clause.op } else { CfAluOp::Plain });
        let word1 = cf_alu1::INST.replace(cf.words[1], op.number(chip.generation()));
        parts.push([cf_alu0::ADDR.replace(cf.words[0], start), cf_alu1::COUNT.replace(word1, next - start - 1)]);
        start = next;
    }
    parts
}

pub fn cut_everywhere(code: &[u32], chip: Chip) -> Vec<u32> {
    let program = Program::new(code, chip.generation());
    let cut: Vec<_> = program.instructions().map(Result::unwrap).map(|cf| (cf, parts(code, chip, &cf))).collect();
    let moved =
        |target: u32| cut.iter().filter(|(cf, _)| cf.address < target).map(|(_, parts)| parts.len() as u32).sum();
    // The whole of the old program follows the new instructions.
    let shift = u32::next_multiple_of(moved(u32::MAX), 2);
    let mut result = Vec::new();
    for (cf, parts) in &cut {
        for &[word0, word1] in parts {
            let word0 = match cf.kind {
                CfKind::Alu(_) if cf_alu1::INST.get(word1) == CfAluOp::Extended.number(chip.generation()) => word0,
                CfKind::Alu(_) | CfKind::Fetch(_) => word0 + shift,
                CfKind::Flow { op, target, .. } if op.has_target() => moved(target),
                _ => word0,
            };
            result.extend([word0, word1]);
        }
    }
    result.resize(2 * shift as usize, 0);
    [result.as_slice(), code].concat()
}

/// The boundaries between a program's ALU groups, each named by how many groups come before it.
#[derive(Default)]
pub struct Boundaries {
    /// Where a clause starts.
    pub starts: BTreeSet<usize>,
    /// Where one goes on after a kill or a barrier, or reaches a barrier after what that may not follow.
    pub owed: BTreeSet<usize>,
}

pub fn boundaries(code: &[u32], chip: Chip) -> Boundaries {
    let (program, mut found, mut before) = (Program::new(code, chip.generation()), Boundaries::default(), 0);
    for cf in program.instructions() {
        let CfKind::Alu(clause) = cf.unwrap().kind else { continue };
        let (mut is_closed, mut forbids_barrier) = (false, false);
        found.starts.insert(before);
        for group in program.groups(&clause).map(Result::unwrap) {
            if is_closed || forbids_barrier && group.has(AluFlags::BARRIER) {
                found.owed.insert(before);
                forbids_barrier = false;
            }
            is_closed = group.has(AluFlags::KILL | AluFlags::BARRIER);
            forbids_barrier |= group.has(AluFlags::INTERP | AluFlags::PRED) || group.instructions().any(Alu::uses_ar);
            before += 1;
        }
    }
    found
}
