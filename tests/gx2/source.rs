//! What a shader's author knows of it, read straight from the SPIR-V, with none of the compiler's code.

use std::collections::{BTreeMap, HashMap};

use gfx2::{SamplerType, VarType};
use kiln_emulate::Binding;
use spirv::{Decoration, Op, StorageClass};

const HEADER_WORDS: usize = 5;

#[derive(Debug)]
pub struct Uniform {
    /// Its block, or `None` for the push constants.
    pub at: Option<Binding>,
    pub block: String,
    pub ty: String,
    pub count: u32,
    /// In words: where it starts, and how far it reaches.
    pub offset: u32,
    pub span: u32,
}

#[derive(Default)]
pub struct Source {
    pub uniforms: BTreeMap<String, Uniform>,
    pub samplers: BTreeMap<String, (Binding, SamplerType)>,
    /// The type, the array's length or 0, and the location.
    pub inputs: BTreeMap<String, (String, u32, u32)>,
}

/// `gfx2`'s name for a type.
pub fn type_name(ty: VarType) -> String {
    format!("{ty:?}")
}

/// An id, or a member of a struct.
type Place = (u32, Option<u32>);

#[derive(Default)]
struct Module<'m> {
    names: HashMap<Place, String>,
    decorations: HashMap<(Place, u32), u32>,
    /// Types and constants, with the operands after their id.
    definitions: HashMap<u32, (Op, &'m [u32])>,
}

fn text(words: &[u32]) -> String {
    words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).map(char::from).collect()
}

impl Module<'_> {
    fn name(&self, place: Place) -> String {
        self.names.get(&place).cloned().unwrap_or_default()
    }

    fn decoration(&self, place: Place, which: Decoration) -> Option<u32> {
        self.decorations.get(&(place, which as u32)).copied()
    }

    /// The element and the length of an array.
    fn array(&self, ty: u32) -> Option<(u32, u32)> {
        let (Op::TypeArray, &[element, length]) = self.definitions[&ty] else { return None };
        Some((element, self.definitions[&length].1[0]))
    }

    /// The name, the columns and the rows of a scalar, a vector or a matrix.
    fn leaf(&self, ty: u32) -> Option<(String, u32, u32)> {
        Some(match self.definitions[&ty] {
            (Op::TypeFloat, _) => ("Float".into(), 1, 1),
            (Op::TypeInt, &[_, is_signed]) => (["UInt", "Int"][is_signed as usize].into(), 1, 1),
            (Op::TypeVector, &[lane, rows]) => (format!("{}{rows}", self.leaf(lane)?.0), 1, rows),
            (Op::TypeMatrix, &[column, columns]) => {
                let rows = self.leaf(column)?.2;
                (format!("Float{columns}x{rows}"), columns, rows)
            }
            _ => return None,
        })
    }

    /// Finds all that is inside `ty`, which is the struct's `member` or is within it.
    fn members(
        &self,
        name: String,
        ty: u32,
        member: Place,
        bytes: u32,
        found: &mut dyn FnMut(String, String, [u32; 3]),
    ) {
        let span = |(_, columns, rows)| {
            let stride = self.decoration(member, Decoration::MatrixStride).unwrap_or(0) / 4;
            let is_row_major = columns > 1 && self.decoration(member, Decoration::RowMajor).is_some();
            if is_row_major { stride * (rows - 1) + columns } else { stride * (columns - 1) + rows }
        };
        if let Some(leaf) = self.leaf(ty) {
            found(name, leaf.0.clone(), [1, bytes / 4, span(leaf)]);
        } else if let Some((element, length)) = self.array(ty) {
            let stride = self.decoration((ty, None), Decoration::ArrayStride).unwrap();
            if let Some(leaf) = self.leaf(element) {
                found(name.clone(), leaf.0.clone(), [length, bytes / 4, stride / 4 * (length - 1) + span(leaf)]);
            }
            (0..length)
                .for_each(|at| self.members(format!("{name}[{at}]"), element, member, bytes + at * stride, found));
        } else {
            for (index, &inner) in (0..).zip(self.definitions[&ty].1) {
                let (member, dot) = ((ty, Some(index)), if name.is_empty() { "" } else { "." });
                let start = bytes + self.decoration(member, Decoration::Offset).unwrap();
                self.members(format!("{name}{dot}{}", self.name(member)), inner, member, start, found);
            }
        }
    }

    fn sampler_type(&self, ty: u32) -> SamplerType {
        match self.definitions[&ty] {
            (Op::TypeSampledImage, &[image]) => self.sampler_type(image),
            (Op::TypeImage, &[_, 0 | 5, ..]) => SamplerType::D1,
            (Op::TypeImage, &[_, 2, ..]) => SamplerType::D3,
            (Op::TypeImage, &[_, 3, ..]) => SamplerType::Cube,
            _ => SamplerType::D2,
        }
    }

    fn declare(&self, [pointer, id, class]: [u32; 3], source: &mut Source) {
        let (ty, place, class) = (self.definitions[&pointer].1[1], (id, None), StorageClass::from_u32(class).unwrap());
        let (each, length) = self.array(ty).unwrap_or((ty, 0));
        let [set, binding] =
            [Decoration::DescriptorSet, Decoration::Binding].map(|it| self.decoration(place, it).unwrap_or(0));
        if let (StorageClass::Input, Some(location)) = (class, self.decoration(place, Decoration::Location)) {
            source.inputs.extend(self.leaf(each).map(|leaf| (self.name(place), (leaf.0, length, location))));
        }
        for element in 0..length.max(1) {
            let subscript = if length == 0 { String::new() } else { format!("[{element}]") };
            let (name, at) = (self.name(place) + &subscript, Binding { set, binding, element });
            match class {
                StorageClass::UniformConstant => drop(source.samplers.insert(name, (at, self.sampler_type(each)))),
                StorageClass::Uniform | StorageClass::PushConstant
                    if self.decoration((each, None), Decoration::Block).is_some() =>
                {
                    let (at, block) =
                        ((class == StorageClass::Uniform).then_some(at), self.name((each, None)) + &subscript);
                    self.members(name, each, place, 0, &mut |name, ty, [count, offset, span]| {
                        source.uniforms.insert(name, Uniform { at, block: block.clone(), ty, count, offset, span });
                    });
                }
                _ => {}
            }
        }
    }
}

impl Source {
    pub fn read(spirv: &[u8]) -> Self {
        let words: Vec<_> = spirv.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        let (mut module, mut source, mut rest) = (Module::default(), Source::default(), &words[HEADER_WORDS..]);
        while let Some(&first) = rest.first() {
            let (op, operands) = (Op::from_u32(first & 0xFFFF).unwrap(), &rest[1..first as usize >> 16]);
            rest = &rest[operands.len() + 1..];
            let last = *operands.last().unwrap_or(&0);
            match (op, operands) {
                (Op::Name, &[id, ref name @ ..]) => drop(module.names.insert((id, None), text(name))),
                (Op::MemberName, &[id, at, ref name @ ..]) => drop(module.names.insert((id, Some(at)), text(name))),
                (Op::Decorate, &[id, which, ..]) => _ = module.decorations.insert(((id, None), which), last),
                (Op::MemberDecorate, &[id, at, which, ..]) => {
                    _ = module.decorations.insert(((id, Some(at)), which), last)
                }
                (Op::Constant, &[_, id, ref value @ ..]) => _ = module.definitions.insert(id, (op, value)),
                (Op::Variable, &[pointer, id, class, ..]) => module.declare([pointer, id, class], &mut source),
                (Op::Function, _) => break,
                (_, &[id, ref rest @ ..]) if op.is_type() => _ = module.definitions.insert(id, (op, rest)),
                _ => {}
            }
        }
        source
    }
}
