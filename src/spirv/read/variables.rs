//! `OpVariable`: the resources, and the shader's own variables.

use spirv::Dim as SpirvDim;

use super::Reader;
use super::decorations::Decorations;
use super::ids::{Entry, Kind, Marks, Sort, pair};
use super::layout::Placement;
use super::limits::MAX_VARIABLE_BYTES;
use super::pointers::{LOCATION_BYTES, Pointer, Rule};
use super::types::{Class, TypeFlags, in_memory};
use super::words::{Instruction, unsupported};
use crate::error::{Enumerant, Error, Result};
use crate::ir::{Dim, Initial, LayoutKind, Node, Resource, Space, Type, Value, Variable, VariableFlags};
use crate::spirv::enumerants::SPACES;

/// A private variable with more scalars is memory, even if it is never indexed at run time.
const MOST_SCALARS_AS_VALUES: u32 = 4096;
/// The first version whose entry points list every global that they use.
const LISTS_ALL_GLOBALS: u8 = 4;

/// OpenGL's loose uniforms, which become the members of one block.
#[derive(Clone, Copy, Default)]
pub(super) struct DefaultBlock {
    variable: Value,
    /// The newest, among the notes: each is a note of its pointer's number, and then one of its name's place.
    members: u32,
    count: u32,
    bytes: u32,
}

impl Reader<'_, '_> {
    #[cfg_attr(not(small), inline(always))]
    fn pointee(&mut self, instruction: Instruction) -> Result<Sort> {
        let pointer = self.ids.expect(instruction.word(1), Kind::PointerType, "expected a pointer type, and found id");
        pointer.map(|entry| entry.sort())
    }

    #[inline(never)]
    pub(super) fn read_global_variable(&mut self, instruction: Instruction) -> Result<()> {
        let (sort, id, class) = (self.pointee(instruction)?, instruction.word(2), instruction.word(3));
        let space = SPACES.iter().find(|(known, _)| *known as u32 == class).map(|&(_, space)| space);
        let must_be_listed =
            self.module.minor_version >= LISTS_ALL_GLOBALS || matches!(space, Some(Space::Input | Space::Output));
        if self.entry.count > 1 && must_be_listed && !self.ids.marks(id)?.contains(Marks::INTERFACE) {
            return Ok(());
        }
        let space = space.ok_or(unsupported(Enumerant::StorageClass, class))?;
        if space == Space::Private {
            return self.read_own_variable(instruction);
        }
        let decorations = self.decorations_of(id)?;
        let pointer = match space {
            Space::Input | Space::Output => self.declare_stage_variable(sort, space, decorations)?,
            Space::Opaque if self.info(sort).is_data() => self.declare_loose_uniform(sort, decorations)?,
            Space::Opaque => self.declare_resource(sort, space, decorations)?,
            Space::Uniform | Space::Global | Space::PushConstant | Space::ShaderRecord => {
                self.declare_block(sort, space, decorations)?
            }
            _ => self.declare_data(Pointer::new(sort, Rule::Natural, space), Variable::new(space, 0), &decorations)?,
        };
        self.define_pointer(id, pointer)?;
        match (instruction.word(4), space) {
            (0, _) => Ok(()),
            (initial, Space::Output) => self.initialize(&pointer, initial),
            _ => Err(Error::unsupported("an initializer on a uniform or on shared memory")),
        }
    }

    fn initialize(&mut self, pointer: &Pointer, id: u32) -> Result<()> {
        let value = self.value_of(id, pointer.sort)?;
        self.store(pointer, value)
    }

    /// A variable in the `Function` or `Private` storage class.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn read_own_variable(&mut self, instruction: Instruction) -> Result<()> {
        let (sort, id) = (self.pointee(instruction)?, instruction.word(2));
        let slot = self.ids.slot(id)?;
        if self.flow.region() != self.call.region || self.constructs.len() != self.call.depth {
            return Err(Error::invalid("an OpVariable is not at the start of its function"));
        } else if !sort.is_vector() || instruction.len() > 4 {
            return self.read_other_variable(instruction, sort, slot);
        }
        let first = self.flow.declare(sort.shape.lanes(), Initial::Zero)?;
        self.define(id, Entry::new(Kind::Local, sort, pair(first.0, slot)))
    }

    #[inline(never)]
    fn read_other_variable(&mut self, instruction: Instruction, sort: Sort, slot: u32) -> Result<()> {
        let (id, info) = (instruction.word(2), self.info(sort));
        let is_small = sort.is_vector() || (info.is_data() && info.scalars <= MOST_SCALARS_AS_VALUES);
        let pointer = if is_small && !self.ids.marks[slot].contains(Marks::INDEXED) {
            let scalars = info.scalars;
            self.spend(scalars)?;
            Pointer { origin: slot, ..Pointer::to_variables(sort, self.flow.declare(scalars as usize, Initial::Zero)?) }
        } else if info.is_data() {
            self.declare_array(sort)?
        } else if self.info(self.innermost(sort).0).class == Class::RayQuery {
            self.declare_resource(sort, Space::RayQuery, Decorations::default())?
        } else {
            return self.define(id, Entry::new(Kind::Unbound, sort, 0));
        };
        self.define_pointer(id, pointer)?;
        if instruction.len() > 4 { self.initialize(&pointer, instruction.word(4)) } else { Ok(()) }
    }

    #[cold]
    fn declare_array(&mut self, sort: Sort) -> Result<Pointer> {
        let unit = if self.info(sort).flags.contains(TypeFlags::WIDE) { 8 } else { 4 };
        let bytes = owned_bytes(self.info(sort).scalars.saturating_mul(unit.into()))?;
        let array = Variable { flags: VariableFlags::UNSET.bits().into(), ..Variable::new(Space::Private, bytes) };
        let variable = self.builder().ir.declare_variable(&array, Value::NONE, Value::NONE)?;
        Ok(Pointer { variable, ..Pointer::new(sort, Rule::Even(unit), Space::Private) })
    }

    /// What is inside all the arrays of `sort`, how deep they go, and how many there are of it.
    pub(super) fn innermost(&self, mut sort: Sort) -> (Sort, u8, u32) {
        let (mut levels, mut count) = (0, 1u32);
        while self.info(sort).class == Class::Array {
            (sort, levels, count) = (self.info(sort).element, levels + 1, count.saturating_mul(self.info(sort).count));
        }
        (sort, levels, count)
    }

    /// Adds the record, with what the decorations say.
    #[cfg_attr(not(small), inline(always))]
    fn declare(&mut self, mut variable: Variable, decorations: &Decorations, layout: Value) -> Result<Value> {
        variable.flags |= decorations.flags.bits();
        (variable.set, variable.binding) = (decorations.set.into(), decorations.binding.into());
        variable.location = decorations.location.into();
        (variable.component, variable.index, variable.stream) =
            (decorations.component, decorations.index, decorations.stream);
        let is_built_in = variable.is(VariableFlags::BUILT_IN);
        if is_built_in && variable.built_in().is_none() {
            return Err(unsupported(Enumerant::BuiltIn, decorations.location));
        }
        let name = if is_built_in { &[] } else { self.name(decorations.name) };
        let ir = &mut *self.flow.builder.ir;
        let name = if name.is_empty() { Value::NONE } else { ir.declare_name(name)? };
        ir.declare_variable(&variable, name, layout)
    }

    /// Declares a variable that holds what `pointer` points to.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn declare_data(
        &mut self,
        mut pointer: Pointer,
        mut variable: Variable,
        decorations: &Decorations,
    ) -> Result<Pointer> {
        let info = *self.info(pointer.sort);
        let is_owned = pointer.rule != Rule::Explicit;
        if !info.is_data() && (is_owned || info.flags.contains(TypeFlags::OPAQUE) || info.class == Class::Void) {
            return Err(Error::invalid("a variable's type does not suit its storage class"));
        } else if is_owned {
            owned_bytes(info.bytes)?;
            let leaf = self.first_leaf(pointer.sort);
            variable.ty = in_memory(leaf.shape).0;
            if self.info(leaf).flags.contains(TypeFlags::SIGNED) {
                variable.flags |= VariableFlags::SIGNED.bits();
            }
        }
        let is_implied =
            decorations.flags.contains(VariableFlags::BUILT_IN) && !self.options.target_info().describes_built_ins;
        let (bytes, layout) = if is_owned && (pointer.sort.shape.bits() >= 32 || is_implied) {
            (info.bytes, Value::NONE)
        } else {
            (self.add_layout(&pointer, Placement { name: info.name, ..Placement::default() })?, self.declare_layout()?)
        };
        variable.bytes = bytes.into();
        pointer.variable = self.declare(variable, decorations, layout)?;
        pointer.note_flags(decorations.flags);
        Ok(pointer)
    }

    fn first_leaf(&self, mut sort: Sort) -> Sort {
        while !sort.is_vector() {
            sort = match self.info(sort) {
                info if info.class != Class::Struct => info.element,
                info => match self.member(info, 0) {
                    Ok(member) => member.sort,
                    Err(_) => break,
                },
            };
        }
        sort
    }

    /// A uniform or storage block, or an array of them.
    fn declare_block(&mut self, sort: Sort, mut space: Space, mut decorations: Decorations) -> Result<Pointer> {
        let (block, element_levels, elements) = self.innermost(sort);
        let info = *self.info(block);
        if info.class != Class::Struct {
            return Err(Error::invalid("a uniform or storage variable is not a block"));
        } else if info.flags.contains(TypeFlags::BUFFER_BLOCK) && space == Space::Uniform {
            space = Space::Global;
        }
        if space == Space::Global {
            let members = self.members.tail(info.stride as usize).iter().take(info.count as usize);
            let shared = VariableFlags::NON_WRITABLE | VariableFlags::NON_READABLE | VariableFlags::RESTRICT;
            decorations.flags |= members.fold(shared, |shared, member| shared & member.decorations.flags);
        }
        let variable = with_elements(Variable::new(space, 0), element_levels, elements);
        let pointer = self.declare_data(Pointer::new(block, Rule::Explicit, space), variable, &decorations)?;
        Ok(Pointer { sort, element_levels, ..pointer })
    }

    /// An image, a sampler, an acceleration structure or a ray query, or an array of them.
    fn declare_resource(&mut self, sort: Sort, space: Space, decorations: Decorations) -> Result<Pointer> {
        let (one, element_levels, elements) = self.innermost(sort);
        let mut variable = with_elements(Variable::new(space, 0), element_levels, elements);
        variable.resource = match *self.info(one) {
            info if matches!(info.class, Class::Image | Class::SampledImage) => {
                let is_storage = self.describe_image(self.module.instruction(info.count)?, &mut variable)?;
                match info.class {
                    Class::SampledImage => Resource::SampledTexture,
                    _ if is_storage => Resource::StorageImage,
                    _ => Resource::Texture,
                }
            }
            info if info.class == Class::Sampler => Resource::Sampler,
            info if info.class == Class::AccelerationStructure => Resource::AccelerationStructure,
            _ if space == Space::RayQuery => Resource::Data,
            _ => return Err(Error::unsupported("a uniform struct that holds images or samplers")),
        } as u8;
        let variable = self.declare(variable, &decorations, Value::NONE)?;
        Ok(Pointer { variable, element_levels, ..Pointer::new(sort, Rule::Explicit, space) })
    }

    /// Fills in what an `OpTypeImage` says, and gives whether the image is read without a sampler.
    fn describe_image(&mut self, image: Instruction, variable: &mut Variable) -> Result<bool> {
        const STORAGE: u32 = 2;
        let texel = self.sort(image.word(2))?;
        if !matches!(texel.shape, Type::F32 | Type::I32) || image.word(3) > SpirvDim::DimSubpassData as u32 {
            return Err(Error::unsupported("OpTypeImage with a texel that is not 32 bits wide, or of tile data"));
        }
        let mut flags = variable.flags();
        flags.set(VariableFlags::SIGNED, self.info(texel).flags.contains(TypeFlags::SIGNED));
        flags.set(VariableFlags::DEPTH, image.word(4) == 1);
        flags.set(VariableFlags::ARRAYED, image.word(5) != 0);
        flags.set(VariableFlags::MULTISAMPLED, image.word(6) != 0);
        variable.flags = flags.bits().into();
        (variable.ty, variable.dim) = (texel.shape.with_lanes(4).0, Dim::from_byte(image.word(3) as u8) as u8);
        variable.format = image.word(8) as u8;
        Ok(image.word(7) == STORAGE)
    }

    /// Each loose uniform starts a new 16 bytes of the default block, and so does each vector inside it.
    fn declare_loose_uniform(&mut self, sort: Sort, decorations: Decorations) -> Result<Pointer> {
        let mut block = self.default_block;
        if !block.variable.is_some() {
            block.variable =
                self.builder().ir.declare_variable(&Variable::new(Space::Uniform, 0), Value::NONE, Value::NONE)?;
        }
        let pointer = Pointer {
            variable: block.variable,
            offset: block.bytes,
            ..Pointer::new(sort, Rule::Locations, Space::Uniform)
        };
        block.bytes =
            owned_bytes(block.bytes.saturating_add(self.info(sort).locations.saturating_mul(LOCATION_BYTES)))?;
        self.pointers.push(pointer)?;
        block.members = self.add_note(decorations.name, block.members)?;
        block.members = self.add_note(self.pointers.len() as u32 - 1, block.members)?;
        self.default_block = DefaultBlock { count: block.count + 1, ..block };
        Ok(pointer)
    }

    /// Completes the default block, which takes the binding after the last uniform block's in set 0.
    pub(super) fn declare_default_block(&mut self) -> Result<()> {
        let DefaultBlock { variable, mut members, count, bytes } = self.default_block;
        if count == 0 {
            return Ok(());
        }
        self.push_node(Node { kind: LayoutKind::Struct as u8, count: count.into(), ..Node::default() }, 0)?;
        while let (Some(number), Some(name)) = (self.next_note(&mut members), self.next_note(&mut members)) {
            let pointer = self.pointers[number];
            self.add_layout(&pointer, Placement { name, offset: pointer.offset, ..Placement::default() })?;
        }
        let layout = self.declare_layout()?;
        let ir = &mut *self.flow.builder.ir;
        let blocks = ir
            .variables()
            .filter(|&(other, block)| other != variable && block.space() == Space::Uniform && block.set == 0);
        let binding = blocks.map(|(_, block)| block.binding.get().saturating_add(1)).max().unwrap_or(0);
        let flags = VariableFlags::DEFAULT_BLOCK.bits().into();
        let described = Variable { binding: binding.into(), flags, ..Variable::new(Space::Uniform, bytes) };
        ir.describe(variable, &described);
        // A record's operands come before it.
        ir[variable].args[1] = layout;
        ir.move_range(layout, layout, variable);
        Ok(())
    }
}

pub(super) fn with_elements(variable: Variable, levels: u8, elements: u32) -> Variable {
    if levels == 0 {
        return variable;
    }
    Variable { flags: variable.flags | VariableFlags::ELEMENTS.bits(), elements: elements.into(), ..variable }
}

pub(super) fn owned_bytes(bytes: u32) -> Result<u32> {
    if bytes > MAX_VARIABLE_BYTES { Err(Error::limit(MAX_VARIABLE_BYTES, "bytes in a variable")) } else { Ok(bytes) }
}
