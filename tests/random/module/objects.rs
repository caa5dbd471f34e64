//! Declares a program's objects in SPIR-V, and points into them.

use shaderkiln::ir::VariableFlags;
use spirv::{Decoration, Op as Spv, StorageClass};

use super::{Module, push};
use crate::generate::table;
use crate::lower::{Id, Writer};
use crate::tree::{BLOCKS, Filling, Level, MEMBERS, Object, ROW_BYTES, Storage, Ty, UNIFORMS, elements, uniform_rows};

const QUALIFIERS: [(VariableFlags, Decoration); 4] = [
    (VariableFlags::FLAT, Decoration::Flat),
    (VariableFlags::NO_PERSPECTIVE, Decoration::NoPerspective),
    (VariableFlags::CENTROID, Decoration::Centroid),
    (VariableFlags::INVARIANT, Decoration::Invariant),
];

fn decorations(flags: VariableFlags) -> impl Iterator<Item = Decoration> {
    QUALIFIERS.into_iter().filter(move |(flag, _)| flags.contains(*flag)).map(|(_, decoration)| decoration)
}

impl Module<'_> {
    /// A type that is shared with nothing, so that it can be decorated.
    fn own_type(&mut self, op: Spv, operands: &[Id]) -> Id {
        let id = self.fresh();
        push(&mut self.globals, op, &[&[id], operands].concat());
        id
    }

    fn decorate_member(&mut self, id: Id, member: u32, decoration: Decoration, operands: &[u32]) {
        push(&mut self.decorations, Spv::MemberDecorate, &[&[id, member, decoration as u32], operands].concat());
    }

    /// With `has_rows`, it is laid out for the uniform block.
    fn aggregate(&mut self, ty: Ty, (levels, lanes): (&[Level], u32), has_rows: bool) -> Id {
        let Some((&level, inner)) = levels.split_first() else { return self.ty(ty, lanes as usize) };
        let (part, stride) = (self.aggregate(ty, (inner, lanes), has_rows), ROW_BYTES * elements(inner));
        let (op, operands) = match level {
            Level::Array(length) => (Spv::TypeArray, vec![part, self.constant(Ty::Int, length.into())]),
            Level::Struct(count) => (Spv::TypeStruct, vec![part; count as usize]),
        };
        if !has_rows {
            return self.global(op, None, &operands);
        }
        let id = self.own_type(op, &operands);
        match level {
            Level::Array(_) => self.decorate(id, Decoration::ArrayStride, &[stride]),
            Level::Struct(count) => {
                (0..count).for_each(|member| self.decorate_member(id, member, Decoration::Offset, &[member * stride]))
            }
        }
        id
    }

    fn composite(&mut self, ty: Ty, (levels, lanes): (&[Level], u32), words: &[u64]) -> Id {
        let parts: Vec<_> = match (levels.split_first(), words) {
            (None, &[bits]) => return self.constant(ty, bits),
            (None, _) => words.iter().map(|&bits| self.constant(ty, bits)).collect(),
            (Some((_, inner)), _) => {
                let parts = words.chunks((elements(inner) * lanes) as usize);
                parts.map(|words| self.composite(ty, (inner, lanes), words)).collect()
            }
        };
        let ty = self.aggregate(ty, (levels, lanes), false);
        self.global(Spv::ConstantComposite, Some(ty), &parts)
    }

    /// What `object` starts as.
    fn contents(&mut self, object: Object) -> Id {
        let ty = self.aggregate(object.ty, object.shape(), false);
        match table(self.program, object) {
            Some(words) => self.composite(object.ty, object.shape(), &words),
            None => self.global(Spv::ConstantNull, Some(ty), &[]),
        }
    }

    fn variable(&mut self, class: StorageClass, ty: Id, initialiser: Option<Id>) -> Id {
        let (pointer, id) = (self.global(Spv::TypePointer, None, &[class as u32, ty]), self.fresh());
        let section =
            if class == StorageClass::Function { &mut self.open.last_mut().unwrap().head } else { &mut self.globals };
        push(section, Spv::Variable, &[&[pointer, id, class as u32], initialiser.as_slice()].concat());
        self.interface.extend(matches!(class, StorageClass::Input | StorageClass::Output).then_some(id));
        id
    }

    pub(super) fn bound(&mut self, class: StorageClass, ty: Id, binding: u32) -> Id {
        let id = self.variable(class, ty, None);
        self.decorate(id, Decoration::DescriptorSet, &[0]);
        self.decorate(id, Decoration::Binding, &[binding]);
        id
    }

    fn uniform_block(&mut self) -> Id {
        let members = [Ty::Float, Ty::Int].map(|ty| UNIFORMS.map(|shape| self.aggregate(ty, shape, true))).concat();
        let block = self.own_type(Spv::TypeStruct, &members);
        for member in 0..members.len() {
            self.decorate_member(block, member as u32, Decoration::Offset, &[ROW_BYTES * uniform_rows(member)]);
        }
        self.decorate(block, Decoration::Block, &[]);
        self.bound(StorageClass::Uniform, block, 0)
    }

    fn array_of_blocks(&mut self, class: StorageClass) -> Id {
        let members = self.program.members.map(|(ty, _)| self.ty(ty, 4));
        let (block, length) = (self.own_type(Spv::TypeStruct, &members), self.constant(Ty::Int, BLOCKS.into()));
        for (member, (_, qualifiers)) in (0..).zip(self.program.members) {
            decorations(qualifiers).for_each(|decoration| self.decorate_member(block, member, decoration, &[]));
        }
        self.decorate(block, Decoration::Block, &[]);
        let array = self.own_type(Spv::TypeArray, &[block, length]);
        let id = self.variable(class, array, None);
        self.decorate(id, Decoration::Location, &[0]);
        id
    }

    /// A variable that holds `object` and nothing else.
    fn own_variable(&mut self, object: Object, class: StorageClass) -> Id {
        let ty = self.aggregate(object.ty, object.shape(), false);
        let is_initialised =
            class == StorageClass::Private || object.storage == Storage::Table(Filling::FunctionInitialiser);
        let initialiser = is_initialised.then(|| self.contents(object));
        let id = self.variable(class, ty, initialiser);
        match object.storage {
            Storage::Position => self.decorate(id, Decoration::BuiltIn, &[spirv::BuiltIn::Position as u32]),
            Storage::Input | Storage::Output => self.decorate(id, Decoration::Location, &[object.number]),
            _ => {}
        }
        if self.program.is_varying(object) {
            decorations(self.program.member(object.number).1).for_each(|decoration| self.decorate(id, decoration, &[]));
        }
        id
    }

    /// The present function's variable for a table, filled.
    fn local_table(&mut self, object: Object, filling: Filling) -> Id {
        let holder = match filling {
            Filling::InTurns(_) => Object { storage: Storage::Table(Filling::InTurns(0)), ..object },
            _ => object,
        };
        let known = self.open.last().unwrap().variables.get(&holder).copied().filter(|_| filling != Filling::Copied);
        let variable = known.unwrap_or_else(|| self.own_variable(holder, StorageClass::Function));
        self.open.last_mut().unwrap().variables.insert(holder, variable);
        if filling != Filling::FunctionInitialiser {
            let contents = self.contents(object);
            self.emit(Spv::Store, &[variable, contents]);
        }
        variable
    }

    /// The module's variable for `holder`, which `declare` makes the first time.
    fn once(&mut self, holder: Object, declare: impl FnOnce(&mut Self) -> Id) -> Id {
        let variable = self.objects.get(&holder).copied().unwrap_or_else(|| declare(self));
        *self.objects.entry(holder).or_insert(variable)
    }

    pub(super) fn pointer(&mut self, object: Object, indices: &[Id], lane: u32) -> Id {
        let class = match object.storage {
            Storage::Uniform => StorageClass::Uniform,
            Storage::Input => StorageClass::Input,
            Storage::Output | Storage::Position => StorageClass::Output,
            Storage::Table(Filling::Copied | Filling::InTurns(_) | Filling::FunctionInitialiser) => {
                StorageClass::Function
            }
            _ => StorageClass::Private,
        };
        let block = Object { ty: Ty::Float, number: 0, ..object };
        let (variable, path) = match object.storage {
            Storage::Uniform => (self.once(block, Self::uniform_block), vec![object.member() as u32]),
            Storage::Table(filling) if class == StorageClass::Function => (self.local_table(object, filling), vec![]),
            _ if self.program.has_blocks && self.program.is_varying(object) => {
                let variable = self.once(block, |module| module.array_of_blocks(class));
                (variable, vec![object.number / MEMBERS, object.number % MEMBERS])
            }
            _ => (self.once(object, |module| module.own_variable(object, class)), vec![]),
        };
        let path: Vec<_> = path.into_iter().map(|step| self.constant(Ty::Int, step.into())).collect();
        let lane = (object.shape().1 > 1).then(|| self.constant(Ty::Int, lane.into()));
        let (chain, scalar) = ([&[variable], &path[..], indices, lane.as_slice()].concat(), self.ty(object.ty, 1));
        let pointer = self.global(Spv::TypePointer, None, &[class as u32, scalar]);
        if chain.len() == 1 { variable } else { self.result(Spv::AccessChain, pointer, &chain) }
    }
}
