//! What transform feedback captures.
//!
//! A vertex takes one stride of each buffer of its stream. A captured variable starts at its offset, and its scalars
//! and vectors follow each other with no padding. The reader has split blocks and structs into such variables.

use std::collections::BTreeMap;

use shaderkiln::ir::{Declaration, Ir, Modes, Space, VariableFlags};

use super::memory::Memory;
use super::schedule::{Run, variable_of};
use crate::declaration::built_in;

const LOCATION_BYTES: u64 = 16;
/// No chip has a longer stride. What lies beyond is left out.
const MOST_BYTES: u64 = 1 << 12;

/// For each scalar or vector of a variable: where it is in the variable, where in the buffer's record, and its size.
fn parts(variable: &Declaration) -> impl Iterator<Item = [u64; 3]> + use<> {
    let (size, offset) = (u64::from(variable.ty.bytes().max(1)), u64::from(variable.elements));
    let step = if built_in(variable).is_some() { size } else { size.next_multiple_of(LOCATION_BYTES) };
    let count = u64::from(variable.bytes).div_ceil(step);
    (0..count).map(move |part| [part * step, offset + part * size, size]).take_while(|part| part[1] < MOST_BYTES)
}

/// Any output of a buffer may be the one that states its stride. Without one, it ends with the last that is captured.
fn stride(ir: &Ir, buffer: u32) -> u64 {
    let outputs = ir.declarations().filter(|(_, output)| output.space == Space::Output && output.set == buffer);
    outputs.map(|(_, output)| output.binding.into()).max().unwrap_or(0)
}

impl Run<'_> {
    /// Adds the outputs as they are now to the buffers of `stream`, which start as zeros.
    pub(super) fn capture(&mut self, stream: u8) {
        let (ir, mut records) = (self.shader.ir, BTreeMap::<u32, Memory>::new());
        for (value, variable) in ir.declarations().filter(|_| ir.header().modes.contains(Modes::XFB)) {
            let is_captured = variable.space == Space::Output && variable.flags.contains(VariableFlags::CAPTURED);
            if !is_captured || variable.stream != stream {
                continue;
            }
            let (record, unwritten) = (records.entry(variable.set).or_default(), Memory::default());
            let held = self.locals.iter().find(|(local, _)| variable_of(ir, local) == value);
            record.grow(stride(ir, variable.set).min(MOST_BYTES), true);
            for [from, to, size] in parts(&variable) {
                record.grow((to + size).next_multiple_of(4), true);
                record.paste(to, &held.map_or(&unwritten, |(_, memory)| memory).part(from, size));
            }
        }
        for (buffer, record) in records {
            let words: Vec<_> = record.defined_words().into_iter().map(|word| self.observed(word)).collect();
            self.outcome.capture(buffer, words);
        }
    }
}
