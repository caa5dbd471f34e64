//! Writes canonical IR as a SPIR-V module of one function, or adds it to the [`earlier`] ones.
//!
//! The variables are declared from their layouts, and then the body is written in order. Types and constants are
//! added as they are needed, so each section of the module grows in scratch, and they are joined at the end.
//! Integers are unsigned everywhere but in variables, whose types are kept.
//!
//! The IR is scalar. [`forms`] finds the vector instructions and functions that it spells out, and each is written whole.

mod arithmetic;
mod capabilities;
mod coherence;
mod control;
mod earlier;
mod forms;
mod header;
mod images;
mod liveness;
mod matrices;
mod matrix_stores;
mod members;
mod memory;
mod numbering;
mod opengl;
mod places;
mod rays;
mod spec_constants;
mod subgroups;
mod substitutes;
mod tables;
mod types;
mod variables;
mod vectors;

use spirv::Op as Spv;

use crate::analysis::ConstantTables;
use crate::arena::{List, Scratch, Table};
use crate::error::{Error, Place, Result};
use crate::ir::{Ir, Level, Modes, Op, Traits, Value};
use liveness::Uses;

/// Writes `ir` to the start of `out` as little-endian SPIR-V, and gives the number of bytes.
///
/// The module has the version, capabilities, extensions, entry point, interface and layouts that the IR was read
/// with; for GLSL, those that it needs in Vulkan. Read and optimise it under [`Profile::Generic`](crate::Profile::Generic): that profile keeps the indices from which
/// the writer makes access chains, and the shapes in which it finds vectors and functions.
///
/// # Errors
/// `out` or `scratch` is too small; SPIR-V cannot say something in the IR; or a specialisation constant that
/// sizes an array took its default without [`Options::specialization_defaults`](crate::Options::specialization_defaults).
pub fn write(ir: &Ir, scratch: Scratch<'_>, out: &mut [u8]) -> Result<usize> {
    write_after(ir, scratch, out, 0)
}

/// As [`write()`]. The first `earlier` bytes of `out` are a module that was written from other entry points of the same
/// source, and this one is added to them. After a failure they are as they were.
pub fn write_after(ir: &Ir, scratch: Scratch<'_>, out: &mut [u8], earlier: usize) -> Result<usize> {
    ir.faults().check()?;
    if ir.level != Level::Canonical {
        return Err(Error::unsupported("writing SPIR-V from IR that has not been optimised into canonical form"));
    } else if ir.info().modes().contains(Modes::UNSETTLED_CONSTANTS) {
        return Err(spec_constants::unsettled(ir));
    }
    ir.inspect(scratch, |scratch| {
        let mut writer = Writer::new(ir, scratch)?;
        if earlier != 0 {
            writer.resume(out.get(..earlier).unwrap_or_default())?;
        }
        writer.has_storage_buffers =
            writer.is_at_least(3) || writer.source_has_extension("SPV_KHR_storage_buffer_storage_class");
        writer.has_vulkan_memory = writer.find_memory_model();
        writer.find_substitutes();
        writer.find_tables(scratch)?;
        writer.find_uses()?;
        writer.find_members()?;
        writer.begin_function();
        if ir.facts.has_spec_constants {
            writer.declare_spec_constants();
        }
        let written = writer.declare_variables(scratch).and_then(|()| writer.write_body());
        written.map_err(|error| error.at(writer.place()))?;
        writer.current = Value::ENTRY;
        writer.finish(out)
    })
}

/// A SPIR-V id. Zero is none.
type Id = u32;

const GLSL_INSTRUCTIONS: Id = 1;
const MAIN: Id = 2;
const FIRST_BLOCK: Id = 3;

/// The parts of a module, in its order.
#[derive(Clone, Copy)]
enum Section {
    Header,
    EntryPoints,
    Modes,
    Names,
    Decorations,
    Globals,
    /// The start of the function, down to its variables.
    Locals,
    Body,
}

struct Writer<'w, 'a> {
    ir: &'w Ir<'a>,
    sections: [List<'w, u32>; 8],
    failure: Option<Error>,
    next_id: Id,
    /// What each value became. For a jump, the block that it leaves.
    ids: Table<'w, Id>,
    /// For a scalar that was written as part of something larger, which part.
    lanes: Table<'w, vectors::Lane>,
    /// For a variable, the first of its `parts`. For a load, that of its `loaded`, and for a jump that of its `phi_inputs`.
    /// For a sparse read, the id of its residency code.
    first_parts: Table<'w, u32>,
    /// For a label, the last jump to it so far. For a jump, the one before it that has the same target.
    earlier_jumps: Table<'w, Value>,
    loops: List<'w, control::OpenLoop>,
    /// The operands of the `OpLoopMerge` of a header that ends with the next branch.
    loop_merge: Option<[u32; 3]>,
    uses: Table<'w, Uses>,
    /// By variable. It is empty if no input or output has been split.
    members: List<'w, members::Member>,
    /// The variable or instruction that is being written, which is the place of a failure.
    current: Value,
    /// The current block.
    block: Id,
    forms: forms::Forms<'w, 'a>,
    /// The instructions of the body, and the constants, that may be used again.
    values: numbering::Numbering<'w>,
    constants: numbering::Numbering<'w>,
    /// The components of each load.
    loaded: List<'w, vectors::Lane>,
    /// What each jump gives the phis of its target.
    phi_inputs: List<'w, Id>,
    /// The latest stores that fill a matrix.
    matrix_stores: forms::Pack,
    /// It changes wherever memory may have.
    memory_version: u32,
    has_extended_instructions: bool,
    types: types::Types<'w>,
    parts: List<'w, variables::Part>,
    /// The operands of the instruction that is being put together.
    operands: List<'w, u32>,
    /// Those that what has been written needs.
    capabilities: List<'w, u32>,
    /// Whether the storage class `StorageBuffer` may be used.
    has_storage_buffers: bool,
    has_vulkan_memory: bool,
    /// The entry point's function.
    main: Id,
    earlier: earlier::Earlier,
    substitutes: substitutes::Substitutes<'w>,
    interface: List<'w, Id>,
    attributes: opengl::Attributes,
    /// Found only if the shader has a private array.
    tables: Option<ConstantTables<'w>>,
}

impl<'w, 'a> Writer<'w, 'a> {
    fn new(ir: &'w Ir<'a>, scratch: Scratch<'w>) -> Result<Self> {
        let records = ir.record_count();
        let list = |words| scratch.list(words);
        Ok(Self {
            ir,
            sections: [
                list(32)?,
                list(24)?,
                list(8)?,
                list(64)?,
                list(128)?,
                list(256)?,
                list(16)?,
                list(4 * records)?,
            ],
            failure: None,
            next_id: FIRST_BLOCK + 1,
            ids: scratch.table(records, 0)?,
            lanes: scratch.table(records, Default::default())?,
            first_parts: scratch.table(records, 0)?,
            earlier_jumps: scratch.table(records, Value::NONE)?,
            loops: scratch.list(0)?,
            loop_merge: None,
            uses: scratch.table(records, Uses::empty())?,
            members: scratch.list(0)?,
            current: Value::ENTRY,
            block: FIRST_BLOCK,
            forms: forms::Forms::new(ir, scratch)?,
            values: numbering::Numbering::new(scratch, records / 2)?,
            constants: numbering::Numbering::new(scratch, records / 4)?,
            loaded: scratch.list(records / 4)?,
            phi_inputs: list(0)?,
            matrix_stores: Default::default(),
            memory_version: 1,
            has_extended_instructions: false,
            types: types::Types::new(scratch)?,
            parts: scratch.list(24)?,
            operands: list(16)?,
            capabilities: list(8)?,
            has_storage_buffers: false,
            has_vulkan_memory: false,
            main: MAIN,
            earlier: Default::default(),
            substitutes: substitutes::Substitutes::new(scratch)?,
            interface: list(16)?,
            attributes: opengl::Attributes::new(),
            tables: None,
        })
    }

    fn begin_function(&mut self) {
        let void = self.new_type(Spv::TypeVoid, &[]);
        let signature = self.new_type(Spv::TypeFunction, &[void]);
        self.put(Section::Locals, Spv::Function, &[void, self.main, 0, signature]);
        self.put(Section::Locals, Spv::Label, &[self.block]);
    }

    fn place(&self) -> Place {
        Place::Value(self.current.id().into())
    }

    fn declare_variables(&mut self, scratch: Scratch) -> Result<()> {
        for (variable, _) in self.ir.variables() {
            self.current = variable;
            self.declare_variable(variable, scratch)?;
        }
        Ok(())
    }

    fn write_body(&mut self) -> Result<()> {
        for (value, record) in self.ir.records_between(Value::ENTRY, Value::NONE) {
            self.current = value;
            let op = record.op();
            if op.is_any(Traits::LABEL | Traits::TERMINATOR) || op == Op::Phi {
                self.write_control(value);
            } else if !self.uses[value].intersects(Uses::LIVE) {
            } else if op == Op::Extract {
                self.write_extract(value);
            } else if let Some(group) = self.forms.group_of(value) {
                if group.last == value {
                    self.write_group(&group.clone())?;
                }
            } else {
                self.ids[value] = self.write_instruction(value)?;
                self.memory_version += u32::from(op.is(Traits::EFFECT));
            }
        }
        self.put(Section::Body, Spv::FunctionEnd, &[]);
        Ok(())
    }

    /// Gives the id of the result, if there is one.
    fn write_instruction(&mut self, value: Value) -> Result<Id> {
        let op = self.ir[value].op();
        if self.ir[value].ty().lanes() > 4 && op != Op::QueryGet {
            return Err(too_many_components());
        }
        Ok(match op {
            _ if op.is(Traits::SCALAR) && self.needs_substitute(value) => self.write_substitute(value)?,
            _ if op.is(Traits::SCALAR) || matches!(op, Op::Fma | Op::Ddx | Op::Ddy) => self.write_scalar(value)?,
            Op::Dot => self.write_dot(value),
            Op::Vector => self.vector_of(self.ir.operands(value)),
            Op::Load => self.write_load(value)?,
            Op::Store => self.write_store(value).map(|()| 0)?,
            Op::Atomic => self.write_atomic(value)?,
            Op::Interpolate => self.write_interpolate(value)?,
            Op::BufferSize => self.write_buffer_size(value),
            Op::Sample | Op::SampleLod | Op::SampleGrad
                if self.ir.operand(value, crate::ir::texture::REFERENCE).is_some()
                    && self.ir[value].ty().lanes() > 1 =>
            {
                return Err(Error::unsupported("writing SPIR-V with a comparison that gives four components"));
            }
            _ if op.takes_image() => self.write_image_operation(value),
            // An access chain says which.
            Op::Element => 0,
            Op::Discard | Op::Demote | Op::IgnoreIntersection | Op::TerminateRay | Op::EmitMeshTasks => {
                self.write_ending(value)
            }
            Op::Subgroup => self.write_subgroup_operation(value),
            Op::Residency | Op::IsResident => self.write_residency(value)?,
            Op::BeginInterlock | Op::EndInterlock | Op::SetMeshOutputs => self.write_pipeline_operation(value),
            Op::Barrier | Op::IsHelper | Op::EmitVertex | Op::EndPrimitive => self.write_pipeline_operation(value),
            _ => self.write_ray_operation(value)?,
        })
    }

    /// Whether the module's version is 1.`minor` or later.
    fn is_at_least(&self, minor: u8) -> bool {
        self.ir.info().spirv_minor >= minor
    }

    fn new_id(&mut self) -> Id {
        self.next_id += 1;
        self.next_id - 1
    }

    /// The id of an operand. Constants are written when they are first used.
    #[inline]
    fn id(&mut self, value: Value) -> Id {
        if self.ids[value] == 0 {
            let record = &self.ir[value];
            self.ids[value] = match record.op() {
                Op::Const => self.constant(record.ty(), record.bits()),
                Op::Undef => {
                    let ty = self.shape(record.ty());
                    self.define(Section::Globals, Spv::Undef, ty, &[])
                }
                _ => self.new_id(),
            };
        }
        self.ids[value]
    }

    /// Keeps a failure until the end, so that the code that writes reads as what it writes.
    #[cfg_attr(not(small), inline(always))]
    fn note(&mut self, result: Result<()>) {
        if let Err(error) = result {
            self.fail(error);
        }
    }

    #[cold]
    fn fail(&mut self, error: Error) {
        self.failure.get_or_insert(error.at(self.place()));
    }

    #[cfg_attr(not(small), inline(always))]
    fn append(&mut self, section: Section, op: Spv, head: &[u32], tail: &[u32]) {
        let added = add_instruction(&mut self.sections[section as usize], op, head, tail);
        self.note(added);
    }

    fn put(&mut self, section: Section, op: Spv, operands: &[u32]) {
        self.append(section, op, &[], operands);
    }

    /// An instruction with a type and a new result.
    fn define(&mut self, section: Section, op: Spv, ty: Id, operands: &[u32]) -> Id {
        let id = self.new_id();
        self.append(section, op, &[ty, id], operands);
        id
    }

    fn compute(&mut self, op: Spv, ty: crate::ir::Type, operands: &[u32]) -> Id {
        let ty = self.shape(ty);
        self.define(Section::Body, op, ty, operands)
    }

    fn push_operand(&mut self, word: u32) {
        let pushed = self.operands.push(word);
        self.note(pushed);
    }

    /// Pushes text, up to its first zero byte, as a SPIR-V string.
    fn push_string(&mut self, text: &[u8]) {
        let text = text.split(|&byte| byte == 0).next().unwrap_or_default();
        let (words, rest) = text.as_chunks();
        words.iter().for_each(|&word| self.push_operand(u32::from_le_bytes(word)));
        self.push_operand(rest.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte)));
    }

    /// An instruction of `head` and the operands that were pushed, which it takes.
    fn put_operands(&mut self, section: Section, op: Spv, head: &[u32]) {
        let added = add_instruction(&mut self.sections[section as usize], op, head, &self.operands);
        self.operands.clear();
        self.note(added);
    }

    /// As `define`, with the operands that were pushed.
    fn define_with_operands(&mut self, op: Spv, ty: Id) -> Id {
        let id = self.new_id();
        self.put_operands(Section::Body, op, &[ty, id]);
        id
    }

    fn decorate(&mut self, id: Id, decoration: spirv::Decoration, operands: &[u32]) {
        self.append(Section::Decorations, Spv::Decorate, &[id, decoration as u32], operands);
    }
}

#[cfg_attr(not(small), inline(always))]
fn add_instruction(words: &mut List<u32>, op: Spv, head: &[u32], tail: &[u32]) -> Result<()> {
    let Ok(count) = u16::try_from(1 + head.len() + tail.len()) else {
        return Err(Error::limit(u16::MAX.into(), "words in a SPIR-V instruction"));
    };
    words.push(u32::from(count) << 16 | op as u32)?;
    head.iter().try_for_each(|&word| words.push(word))?;
    tail.iter().try_for_each(|&word| words.push(word))
}

const fn too_many_components() -> Error {
    Error::unsupported("writing SPIR-V with vectors of over four components, as the intel profile makes them,")
}
