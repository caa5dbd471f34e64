//! The instructions of a module that optimising must not change, each with its masks and constants, but without ids.

use std::collections::{BTreeMap, BTreeSet};

use spirv::{BuiltIn, Decoration, ImageOperands, MemoryAccess, Op};

use crate::module::instructions;

pub fn summary(module: &[u8]) -> BTreeSet<String> {
    let is_constant =
        |op: &Op| matches!(op, Op::Constant | Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse);
    let constants: BTreeMap<_, _> = instructions(module)
        .filter(|(op, _)| is_constant(op))
        .map(|(op, words)| (words[1], (op, words[2..].to_vec())))
        .collect();
    let values = |ids: &[u32]| Vec::from_iter(ids.iter().map(|id| constants[id].1[0]));
    let line = |(op, words): (Op, Vec<u32>)| {
        let name = format!("{op:?}");
        let memory = |at: usize| {
            let mask = MemoryAccess::from_bits_retain(*words.get(at)?);
            Some(format!("{name} {mask:?} {:?}", values(&words[at + 1..])))
        };
        let texel = |at: usize| {
            let mask = ImageOperands::from_bits_retain(*words.get(at)?)
                - ImageOperands::SIGN_EXTEND
                - ImageOperands::ZERO_EXTEND;
            (!mask.is_empty()).then(|| format!("{name} {mask:?} {:?}", values(&words[at + 1..])))
        };
        match op {
            Op::MemoryModel => Some(format!("{name} {words:?}")),
            Op::Load => memory(3),
            Op::Store => memory(2),
            Op::ImageRead => texel(4),
            Op::ImageWrite => texel(3),
            Op::ControlBarrier | Op::MemoryBarrier => Some(format!("{name} {:?}", values(&words))),
            Op::TypeImage => Some(format!("{name} {}", words[7])),
            Op::ImageSampleImplicitLod => {
                Some(format!("{name} {:?}", words.get(4).map(|&mask| ImageOperands::from_bits_retain(mask))))
            }
            Op::Decorate | Op::MemberDecorate => {
                let rest = &words[if op == Op::Decorate { 1 } else { 2 }..];
                match Decoration::from_u32(rest[0])? {
                    Decoration::SpecId => {
                        Some(format!("SpecId {} = {:?} {:?}", rest[1], constants[&words[0]].1, constants[&words[0]].0))
                    }
                    // Those from the extensions, but for one that comes unused with a block.
                    Decoration::BuiltIn if rest[1] > 4096 && rest[1] != BuiltIn::PrimitiveShadingRateKHR as u32 => {
                        Some(format!("BuiltIn {}", rest[1]))
                    }
                    flag @ (Decoration::PerVertexKHR | Decoration::PerPrimitiveEXT) => Some(format!("{flag:?}")),
                    _ => None,
                }
            }
            _ if name.starts_with("Atomic") => Some(format!("{name} {:?}", values(&words[3..5]))),
            Op::GroupNonUniformBallotBitCount => Some(format!("{name} {}", words[3])),
            _ if (Op::GroupNonUniformIAdd as u32..=Op::GroupNonUniformLogicalXor as u32).contains(&(op as u32)) => {
                Some(format!("{name} {}", words[3]))
            }
            _ => ["Group", "Subgroup", "Sparse", "Interlock", "Mesh", "NV"]
                .iter()
                .any(|part| name.contains(part))
                .then_some(name),
        }
    };
    instructions(module).filter_map(line).collect()
}
