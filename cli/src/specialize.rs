//! `--spec ID=VALUE`. A value's bits depend on its constant's type, so that is looked up in the module.

use std::collections::HashMap;

use shaderkiln::internal::float::from_f64;
use shaderkiln::{Options, Source, Specialization, ir, with_ir};
use spirv::{Decoration, MAGIC_NUMBER, Op};

use crate::failure::{Failure, Kind};
use crate::memory::Memory;

const HEADER_WORDS: usize = 5;

#[derive(Clone)]
pub struct Setting {
    pub id: u32,
    value: String,
}

#[derive(Clone, Copy)]
enum Type {
    Bool,
    Integer { bits: u32 },
    Float { bits: u32 },
}

pub fn parse(text: &str) -> Result<Setting, &'static str> {
    let (id, value) = text.split_once('=').ok_or("it has no `=`")?;
    let setting = Setting { id: id.parse().map_err(|_| "the id is not a number")?, value: value.into() };
    let is_value = [Type::Bool, Type::Float { bits: u64::BITS }].into_iter().any(|ty| setting.bits(ty).is_some());
    if is_value { Ok(setting) } else { Err("the value is not a number, true or false") }
}

impl Setting {
    /// Hexadecimal gives the bits themselves.
    fn bits(&self, ty: Type) -> Option<u64> {
        match (ty, self.value.as_str()) {
            (_, value) if value.starts_with("0x") => u64::from_str_radix(&value[2..], 16).ok(),
            (Type::Bool, "true" | "1") => Some(1),
            (Type::Bool, "false" | "0") => Some(0),
            (Type::Integer { bits }, value) => {
                let fits =
                    |whole: &i128| (-1 << (bits.clamp(1, u64::BITS) - 1)..1 << bits.min(u64::BITS)).contains(whole);
                value.parse().ok().filter(fits).map(|whole| whole as u64)
            }
            (Type::Float { bits: u16::BITS }, value) => {
                value.parse().ok().map(|number| from_f64(ir::Type::F16, number))
            }
            (Type::Float { bits: u32::BITS }, value) => value.parse().ok().map(|number: f32| number.to_bits().into()),
            (Type::Float { bits: u64::BITS }, value) => value.parse().ok().map(f64::to_bits),
            _ => None,
        }
    }
}

/// As in Vulkan, an id that the module lacks is passed over.
pub fn resolve(settings: &[Setting], input: &[u8]) -> Result<Vec<Specialization>, Failure> {
    let types = match Source::of(input) {
        _ if settings.is_empty() => HashMap::new(),
        Source::Spirv => types_by_spec_id(input),
        _ => return resolve_by_types(settings, &types_in_ir(input)?),
    };
    typed(settings, &types)
}

/// The same, for a shader whose constants have these types.
pub fn resolve_by_types(settings: &[Setting], types: &HashMap<u32, ir::Type>) -> Result<Vec<Specialization>, Failure> {
    let of = |ty: ir::Type| match ty {
        ir::Type::BOOL => Type::Bool,
        _ if ty.is_float() => Type::Float { bits: ty.bits() },
        _ => Type::Integer { bits: ty.bits() },
    };
    typed(settings, &types.iter().map(|(&id, &ty)| (id, of(ty))).collect())
}

fn typed(settings: &[Setting], types: &HashMap<u32, Type>) -> Result<Vec<Specialization>, Failure> {
    let typed = settings.iter().filter_map(|setting| Some((setting, *types.get(&setting.id)?)));
    let resolved = typed.map(|(setting @ Setting { id, value }, ty)| {
        let misfit = || {
            Failure::new(Kind::Invalid, format_args!("{value} does not suit the type of specialisation constant {id}"))
        };
        Ok(Specialization { id: *id, bits: setting.bits(ty).ok_or_else(misfit)? })
    });
    resolved.collect()
}

fn types_in_ir(input: &[u8]) -> Result<HashMap<u32, ir::Type>, Failure> {
    Memory::capped(None).lend(|memory| {
        with_ir(input, memory, &Options::default(), |ir, _| {
            Ok(ir.globals().filter_map(|value| Some((ir.specialization(value)?.id, ir[value].ty()))).collect())
        })
    })
}

/// It stops at anything that is not well formed, and leaves the complaint to the reader.
fn types_by_spec_id(module: &[u8]) -> HashMap<u32, Type> {
    let word = if module.starts_with(&MAGIC_NUMBER.to_be_bytes()) { u32::from_be_bytes } else { u32::from_le_bytes };
    let words: Vec<_> = module.as_chunks().0.iter().copied().map(word).collect();
    let (mut spec_ids, mut types, mut found) = (HashMap::new(), HashMap::new(), HashMap::new());
    let mut rest = words.get(HEADER_WORDS..).unwrap_or_default();
    while let Some(([first, operands @ ..], after)) =
        rest.first().and_then(|first| rest.split_at_checked((first >> 16) as usize))
    {
        match (Op::from_u32(first & 0xFFFF), operands) {
            (Some(Op::Decorate), &[id, kind, spec_id]) if kind == Decoration::SpecId as u32 => {
                _ = spec_ids.insert(id, spec_id)
            }
            (Some(Op::TypeBool), &[id]) => _ = types.insert(id, Type::Bool),
            (Some(Op::TypeInt), &[id, bits, ..]) => _ = types.insert(id, Type::Integer { bits }),
            (Some(Op::TypeFloat), &[id, bits, ..]) => _ = types.insert(id, Type::Float { bits }),
            (Some(Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse), [ty, id, ..]) => {
                found.extend(spec_ids.get(id).copied().zip(types.get(ty).copied()));
            }
            _ => {}
        }
        rest = after;
    }
    found
}
