//! What Mesa's layout leaves out, read from the SPIR-V that it was given.

use std::collections::BTreeMap;
use std::ffi::CStr;

use kiln_emulate::Binding;
use spirv::{Decoration, ExecutionMode, Op};

const HEADER_WORDS: usize = 5;

#[derive(Default)]
pub struct Interface {
    /// By the name of a variable or of its block, since Mesa renumbers them.
    pub bindings: BTreeMap<String, Binding>,
    pub group_size: [u32; 3],
}

impl Interface {
    pub fn of(spirv: &[u8]) -> Self {
        let words: Vec<_> = spirv.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect();
        let (mut names, mut pointees) = (BTreeMap::new(), BTreeMap::new());
        let (mut interface, mut places, mut at) = (Self::default(), BTreeMap::<u32, Binding>::new(), HEADER_WORDS);
        while let Some(&first) = words.get(at) {
            let next = at + (first >> 16) as usize;
            match (Op::from_u32(first & 0xFFFF).unwrap(), &words[at + 1..next]) {
                (Op::ExecutionMode, &[_, mode, x, y, z]) if mode == ExecutionMode::LocalSize as u32 => {
                    interface.group_size = [x, y, z]
                }
                (Op::Name, &[id, ..]) => {
                    _ = names.insert(id, CStr::from_bytes_until_nul(&spirv[4 * (at + 2)..]).unwrap())
                }
                (Op::Decorate, &[id, kind, set]) if kind == Decoration::DescriptorSet as u32 => {
                    places.entry(id).or_default().set = set
                }
                (Op::Decorate, &[id, kind, binding]) if kind == Decoration::Binding as u32 => {
                    places.entry(id).or_default().binding = binding
                }
                (Op::TypePointer, &[id, _, pointee]) => _ = pointees.insert(id, pointee),
                (Op::Variable, &[pointer, id, ..]) if places.contains_key(&id) => {
                    let known = [id, pointees[&pointer]].into_iter().filter_map(|id| names.get(&id));
                    interface.bindings.extend(known.map(|name| (name.to_string_lossy().into(), places[&id])));
                }
                _ => {}
            }
            at = next;
        }
        interface
    }
}
