//! The two index registers, which from Evergreen on add one number for the whole wave to a resource, a sampler, a RAT
//! or a counter.

use super::{Builder, Context};
use crate::analysis::Divergence;
use crate::ir::Value;
use crate::r600::Binding;
use crate::r600::isa::{AluOp, CfOp, FetchOp, cf_index, cf1, export0, fetch0, tex0, vtx2};
use crate::r600::mir::{Kind, Node, NodeId, only};

/// What one register holds: the index, no more than `last`.
#[derive(Clone, Copy, Default)]
struct Held {
    index: Value,
    last: u32,
    loaded_at: NodeId,
}

pub(super) struct IndexRegisters<'s> {
    divergence: Divergence<'s>,
    held: [Held; 2],
    /// Whether the second was used last. A texture's index must not take the place of its sampler's.
    is_second_newer: bool,
}

impl<'s> IndexRegisters<'s> {
    pub(super) fn new(divergence: Divergence<'s>) -> Self {
        Self { divergence, held: Default::default(), is_second_newer: true }
    }
}

/// Whether a register can hold `index`.
pub(super) fn can_hold(cx: &Context, index: Value) -> bool {
    cx.index_registers.as_ref().is_some_and(|registers| registers.divergence.is_uniform(index))
}

/// The [`cf_index`] of a register that holds `index`, clamped to `last`. It is loaded unless this block has done so.
#[cold]
pub(super) fn load(cx: &mut Context, index: Value, last: u32) -> u32 {
    let Some(&IndexRegisters { mut held, is_second_newer, .. }) = cx.index_registers.as_ref() else {
        return cf_index::NONE;
    };
    let has_it = |held: &Held| (held.index, held.last) == (index, last) && cx.mir.is_in_block(held.loaded_at);
    let found = held.iter().position(has_it);
    let is_second = found.map_or(!is_second_newer, |place| place == 1);
    let register = if is_second { cf_index::IDX1 } else { cf_index::IDX0 };
    if found.is_none() {
        let number = cx.value(index);
        let number = cx.mir.int2_with(AluOp::MinUint, number, last);
        let src = only(cx.mir.in_register(number));
        let loaded_at = cx.mir.add(Node::new(Kind::LoadIndex { register: register as u8 }, src));
        held[usize::from(is_second)] = Held { index, last, loaded_at };
    }
    if let Some(registers) = &mut cx.index_registers {
        (registers.held, registers.is_second_newer) = (held, is_second);
    }
    register
}

/// Makes the transfers from `first` on add `register` to each slot of `binding` that they name.
#[cold]
pub(super) fn add_to_slots(mir: &mut Builder, first: NodeId, binding: &Binding, register: u32) {
    let (generation, kind) = (mir.generation(), binding.kind);
    for id in first.until(mir.next_node()).iter() {
        match mir.node(id).kind {
            Kind::Fetch(fetch) if fetch.op != FetchOp::Memory => {
                let [word0, _, word2] = mir.words_mut(fetch.words);
                let resource = fetch0::RESOURCE.get(*word0) as u8;
                let is_own = (kind.has_resource() && resource == binding.resource)
                    || (kind.is_storage() && resource == binding.return_resource);
                if fetch.op.is_buffer_fetch() {
                    *word2 |= vtx2::BUFFER_INDEX_MODE.on(generation).put(if is_own { register } else { 0 });
                } else if !matches!(fetch.op, FetchOp::GetGradientsH | FetchOp::GetGradientsV) {
                    *word0 |= tex0::RESOURCE_INDEX_MODE.on(generation).put(if is_own { register } else { 0 })
                        | tex0::SAMPLER_INDEX_MODE.on(generation).put(if kind.has_sampler() { register } else { 0 });
                }
            }
            Kind::Write { words, .. } => {
                let [word0, word1, _] = mir.words_mut(words);
                if cf1::INST.on(generation).get(*word1) == CfOp::MemRat.number(generation) {
                    *word0 |= export0::RAT_INDEX_MODE.put(register);
                }
            }
            _ => {}
        }
    }
}
