//! Whether a written module can take its source's place. Both are parsed here, with no help from our reader.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};

use crate::module::{bytes, instructions};

type Decorations = BTreeMap<Decoration, u32>;

const QUALIFIERS: [Decoration; 8] = {
    use Decoration::*;
    [Flat, NoPerspective, Centroid, Sample, Patch, Invariant, PerPrimitiveEXT, PerVertexKHR]
};

/// One scalar or vector of an input or output.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot {
    pub class: StorageClass,
    pub built_in: Option<BuiltIn>,
    /// For a built-in, the number of the element.
    pub location: u32,
    component: u32,
    index: u32,
    ty: String,
    /// How many vertices have one each.
    vertices: Option<u32>,
    pub qualifiers: Vec<Decoration>,
    stream: u32,
    /// The buffer, its stride and the offset.
    pub capture: Option<[u32; 3]>,
}

/// What the application and the neighbouring stages see of an entry point.
#[derive(Default)]
pub struct Interface {
    capabilities: BTreeSet<Capability>,
    extensions: BTreeSet<String>,
    modes: BTreeSet<Vec<u32>>,
    pub slots: BTreeSet<Slot>,
    /// The whole type of each variable that is not built in, which the next stage's must equal.
    types: Vec<(StorageClass, u32, String)>,
}

#[derive(Default)]
struct Parsed {
    definitions: BTreeMap<u32, (Op, Vec<u32>)>,
    /// By id and member.
    decorations: BTreeMap<(u32, Option<u32>), Decorations>,
}

/// Where the next slot goes.
#[derive(Clone, Copy)]
struct Cursor {
    location: u32,
    offset: Option<u32>,
}

fn string(words: &[u32]) -> String {
    String::from_utf8_lossy(bytes(words).split(|&byte| byte == 0).next().unwrap()).into_owned()
}

impl Parsed {
    fn of(module: &[u8]) -> Self {
        let mut parsed = Self::default();
        for (op, words) in instructions(module).take_while(|(op, _)| *op != Op::Function) {
            let mut decorate = |member, rest: &[u32]| {
                let all = parsed.decorations.entry((words[0], member)).or_default();
                all.insert(Decoration::from_u32(rest[0]).unwrap(), rest.get(1).copied().unwrap_or(0));
            };
            match op {
                Op::Decorate => decorate(None, &words[1..]),
                Op::MemberDecorate => decorate(Some(words[1]), &words[2..]),
                Op::Constant | Op::SpecConstant | Op::Variable => _ = parsed.definitions.insert(words[1], (op, words)),
                _ if format!("{op:?}").starts_with("Type") => _ = parsed.definitions.insert(words[0], (op, words)),
                _ => {}
            }
        }
        parsed
    }

    fn decorations(&self, id: u32, member: Option<u32>) -> Decorations {
        self.decorations.get(&(id, member)).cloned().unwrap_or_default()
    }

    fn is_block(&self, ty: u32) -> bool {
        self.decorations(ty, None).contains_key(&Decoration::Block)
    }

    /// The types of the columns, elements or members.
    fn parts(&self, ty: u32) -> Vec<u32> {
        match &self.definitions[&ty] {
            (Op::TypeMatrix, words) => vec![words[1]; words[2] as usize],
            (Op::TypeArray, words) => vec![words[1]; self.definitions[&words[2]].1[2] as usize],
            (Op::TypeStruct, words) => words[1..].to_vec(),
            _ => vec![],
        }
    }

    fn innermost(&self, ty: u32) -> u32 {
        match &self.definitions[&ty] {
            (Op::TypeArray, words) => self.innermost(words[1]),
            _ => ty,
        }
    }

    fn spell(&self, ty: u32) -> String {
        match &self.definitions[&ty] {
            (Op::TypeVector, words) => format!("{}x{}", self.spell(words[1]), words[2]),
            (op @ (Op::TypeInt | Op::TypeFloat | Op::TypeBool), words) => format!("{op:?}{:?}", &words[1..]),
            (op, _) => {
                let parts: Vec<_> = self.parts(ty).into_iter().map(|part| self.spell(part)).collect();
                format!("{op:?}{}({})", if self.is_block(ty) { " block" } else { "" }, parts.join(", "))
            }
        }
    }

    /// The bytes of the widest scalar.
    fn alignment(&self, ty: u32) -> u32 {
        match &self.definitions[&ty] {
            (Op::TypeInt | Op::TypeFloat, words) => words[1] / 8,
            (Op::TypeVector, words) => self.alignment(words[1]),
            _ => self.parts(ty).into_iter().map(|part| self.alignment(part)).max().unwrap_or(4),
        }
    }

    /// Adds the slots of a `ty` with these decorations. `blocks` counts the blocks of an array.
    fn add_slots(
        &self,
        ty: u32,
        said: &Decorations,
        at: &mut Cursor,
        blocks: &mut u32,
        add: &mut dyn FnMut(&Decorations, u32, Cursor),
    ) {
        let ((op, words), alignment) = (&self.definitions[&ty], self.alignment(ty));
        at.offset = at.offset.map(|offset| offset.next_multiple_of(alignment));
        match op {
            Op::TypeStruct => {
                for (number, part) in (0..).zip(self.parts(ty)) {
                    let own = self.decorations(ty, Some(number));
                    let mut all: Decorations = said.clone().into_iter().chain(own.clone()).collect();
                    at.location = own.get(&Decoration::Location).copied().unwrap_or(at.location);
                    at.location = if own.contains_key(&Decoration::BuiltIn) { 0 } else { at.location };
                    if self.is_block(ty) {
                        at.offset = own.get(&Decoration::Offset).copied();
                        all.entry(Decoration::XfbBuffer).and_modify(|buffer| *buffer += *blocks);
                    }
                    self.add_slots(part, &all, at, blocks, add);
                }
                *blocks += u32::from(self.is_block(ty));
                at.offset = at.offset.map(|offset| offset.next_multiple_of(alignment));
            }
            Op::TypeArray | Op::TypeMatrix => {
                self.parts(ty).into_iter().for_each(|part| self.add_slots(part, said, at, blocks, add));
            }
            _ => {
                let bytes = alignment * if *op == Op::TypeVector { words[2] } else { 1 };
                add(said, ty, *at);
                *at = Cursor {
                    location: at.location + bytes.div_ceil(16),
                    offset: at.offset.map(|offset| offset + bytes),
                };
            }
        }
    }

    fn add_variable(&self, id: u32, model: ExecutionModel, interface: &mut Interface) {
        let words = &self.definitions[&id].1;
        let (class, mut ty) = (StorageClass::from_u32(words[2]).unwrap(), self.definitions[&words[0]].1[2]);
        let has_vertices = match (model, class) {
            (ExecutionModel::TessellationControl, StorageClass::Input | StorageClass::Output) => true,
            (ExecutionModel::TessellationEvaluation | ExecutionModel::Geometry, StorageClass::Input) => true,
            (ExecutionModel::MeshEXT, StorageClass::Output) => true,
            (_, StorageClass::Input | StorageClass::Output) => false,
            _ => return,
        };
        let (mut said, first_member) = (self.decorations(id, None), self.decorations(self.innermost(ty), Some(0)));
        let built_in =
            |said: &Decorations| said.get(&Decoration::BuiltIn).map(|&number| BuiltIn::from_u32(number).unwrap());
        if matches!(built_in(&said), Some(BuiltIn::TessLevelInner | BuiltIn::TessLevelOuter)) {
            said.insert(Decoration::Patch, 0);
        }
        let is_patch = said.contains_key(&Decoration::Patch) || first_member.contains_key(&Decoration::Patch);
        let mut vertices = None;
        if has_vertices && !is_patch && self.definitions[&ty].0 == Op::TypeArray {
            (vertices, ty) = (Some(self.parts(ty).len() as u32), self.parts(ty)[0]);
        }
        let location = said.get(&Decoration::Location).or(first_member.get(&Decoration::Location)).copied();
        interface.types.extend(location.map(|location| (class, location, self.spell(ty))));
        let mut at = Cursor { location: location.unwrap_or(0), offset: said.get(&Decoration::Offset).copied() };
        self.add_slots(ty, &said, &mut at, &mut 0, &mut |said, ty, at| {
            let number = |decoration| said.get(&decoration).copied().unwrap_or(0);
            interface.slots.insert(Slot {
                class,
                built_in: built_in(said),
                location: at.location,
                component: number(Decoration::Component),
                index: number(Decoration::Index),
                ty: self.spell(ty),
                vertices,
                qualifiers: QUALIFIERS.into_iter().filter(|qualifier| said.contains_key(qualifier)).collect(),
                stream: number(Decoration::Stream),
                capture: at.offset.map(|offset| [number(Decoration::XfbBuffer), number(Decoration::XfbStride), offset]),
            });
        });
    }
}

/// The stage and name of each entry point, and then its function and the variables that it lists.
fn entry_points(module: &[u8]) -> impl Iterator<Item = ((u32, String), u32, Vec<u32>)> {
    instructions(module).filter(|(op, _)| *op == Op::EntryPoint).map(|(_, words)| {
        let name = string(&words[2..]);
        let listed = words[3 + name.len() / 4..].to_vec();
        ((words[0], name), words[1], listed)
    })
}

impl Interface {
    /// Of the entry point of `module` that has the stage and name of the first in `like`.
    pub fn of(module: &[u8], like: &[u8]) -> Result<Self> {
        let (wanted, ..) = entry_points(like).next().context("there is no entry point")?;
        let (_, function, listed) =
            entry_points(module).find(|entry| entry.0 == wanted).context("the entry point has changed")?;
        let (parsed, mut interface) = (Parsed::of(module), Self::default());
        for (op, words) in instructions(module) {
            match op {
                Op::Capability => _ = interface.capabilities.insert(Capability::from_u32(words[0]).unwrap()),
                Op::Extension => _ = interface.extensions.insert(string(&words)),
                // A constant may override this one. The interpreter compares it.
                Op::ExecutionMode if words[1] == ExecutionMode::LocalSize as u32 => {}
                Op::ExecutionMode if words[0] == function => _ = interface.modes.insert(words[1..].to_vec()),
                _ => {}
            }
        }
        let model = ExecutionModel::from_u32(wanted.0).unwrap();
        listed.into_iter().for_each(|id| parsed.add_variable(id, model, &mut interface));
        interface.types.sort();
        Ok(interface)
    }
}

fn ensure_same<T: Ord + std::fmt::Debug>(what: &str, before: &BTreeSet<T>, after: &BTreeSet<T>) -> Result<()> {
    let [lost, gained] = [before.difference(after), after.difference(before)].map(Vec::from_iter);
    ensure!(lost.is_empty() && gained.is_empty(), "{what}: lost {lost:?}, gained {gained:?}");
    Ok(())
}

pub fn check(source: &[u8], written: &[u8]) -> Result<()> {
    use BuiltIn::{ClipDistance, CullDistance, PointSize, PrimitiveShadingRateKHR};
    let (mut before, after) = (Interface::of(source, written)?, Interface::of(written, written)?);
    ensure!(source[4..8] == written[4..8], "the version has changed");
    ensure_same("capabilities", &before.capabilities, &after.capabilities)?;
    ensure_same("extensions", &before.extensions, &after.extensions)?;
    ensure_same("modes", &before.modes, &after.modes)?;
    // These come with the block of built-ins, and are left out if they are unused.
    before.slots.retain(|slot| {
        let is_optional =
            matches!(slot.built_in, Some(PointSize | ClipDistance | CullDistance | PrimitiveShadingRateKHR))
                && slot.capture.is_none();
        !is_optional || after.slots.iter().any(|kept| (kept.class, kept.built_in) == (slot.class, slot.built_in))
    });
    ensure_same("inputs and outputs", &before.slots, &after.slots)?;
    ensure!(before.types == after.types, "the types {:?} have become {:?}", before.types, after.types);
    Ok(())
}
