//! Everything before the first function.

mod capabilities;
mod constants;
mod entry;
mod types;

use spirv::Decoration;

use super::decorations::Notes;
use super::ids::{Entry, Marks};
use super::instructions::{self, memory};
use super::op;
use super::values::Values;
use super::words::{HEADER_WORDS, Instruction, Module, unsupported};
use crate::Options;
use crate::arena::Scratch;
use crate::error::{Enumerant, Error, Place, Result};
use crate::ir::{FastMath, Space};
use crate::lower::Interface;
use crate::lower::interface::Extras;
use crate::lower::types::Name;
use crate::spirv::enumerants::SPACES;

/// The first version whose entry points list every global that they use.
const LISTS_ALL_GLOBALS: u8 = 4;

/// What the functions need to know of the preamble.
#[derive(Clone, Copy)]
pub(super) struct Declared {
    /// The word of the first `OpFunction`.
    pub first_function: u32,
    /// The id of the chosen entry point's function.
    pub entry_function: u32,
    /// The permissions of float operations that are not marked as precise, and whether any is.
    pub math: FastMath,
    pub has_precise: bool,
}

struct Preamble<'p, 'r, 'a> {
    module: Module<'r>,
    options: &'p Options<'p>,
    scratch: Scratch<'p>,
    values: &'p mut Values<'r, 'a>,
    notes: &'p mut Notes<'r>,
    interface: Interface<'p>,
    entry: entry::EntryPoints,
    /// The word at which the current instruction starts.
    at: u32,
    math: FastMath,
    has_precise: bool,
}

pub(super) fn read<'r>(
    module: Module<'r>,
    values: &mut Values<'r, '_>,
    notes: &mut Notes<'r>,
    options: &Options,
    scratch: Scratch,
) -> Result<Declared> {
    let target = options.target_info();
    let extras = Extras { joins_members: target.keeps_source_details, describes_built_ins: target.describes_built_ins };
    let mut preamble = Preamble {
        module,
        options,
        scratch,
        values,
        notes,
        interface: Interface::new(&module, extras, scratch)?,
        entry: entry::EntryPoints::default(),
        at: HEADER_WORDS,
        math: if options.strict_math { FastMath::empty() } else { FastMath::all() },
        has_precise: false,
    };
    let outcome = preamble.read_all();
    preamble.values.builder().locate_failure(outcome, Place::Word(preamble.at))
}

impl Preamble<'_, '_, '_> {
    fn read_all(&mut self) -> Result<Declared> {
        let mut stream = self.module.stream(self.at);
        loop {
            let instruction = stream.next()?;
            match instruction.opcode() {
                op::Name | op::MemberName if self.options.strip_names => {}
                op::Name => self.note_name(instruction)?,
                op::MemberName => self.notes.attach(&mut self.values.ids, instruction.word(1), self.at)?,
                op::Decorate => self.note_decoration(instruction.word(1), instruction.word(2))?,
                op::MemberDecorate => self.note_decoration(instruction.word(1), instruction.word(3))?,
                op::TypePointer => types::read_pointer(self.values, self.notes, instruction)?,
                op::Constant => self.read_scalar_constant(instruction, false)?,
                op::Function => break,
                _ => {
                    self.values.begin_instruction(self.at);
                    self.read_declaration(instruction)?
                }
            }
            self.at += instruction.len();
        }
        self.interface.finish(&mut self.values.lower)?;
        let entry_function = self.entry.finish(self.module, self.values, self.notes, self.options)?;
        Ok(Declared { first_function: self.at, entry_function, math: self.math, has_precise: self.has_precise })
    }

    #[cfg_attr(not(small), inline(always))]
    fn read_declaration(&mut self, instruction: Instruction) -> Result<()> {
        let values = &mut *self.values;
        match instruction.opcode() {
            op::Capability => capabilities::read(values.builder().ir, instruction.word(1)),
            op::ExtInstImport => self.read_import(instruction),
            op::MemoryModel => self.read_memory_model(instruction),
            op::EntryPoint => self.entry.read(self.module, values, self.options, instruction),
            op::ExecutionMode | op::ExecutionModeId => self.entry.note_mode(self.notes, instruction, self.at),
            op::GroupDecorate => self.notes.attach_group(&mut values.ids, &mut values.lower.budget, instruction),
            op::TypeVoid..=op::TypeStruct | op::TypeRayQueryKHR | op::TypeAccelerationStructureKHR => {
                types::read(values, self.notes, instruction)
            }
            op::TypeForwardPointer => types::read_pointer(values, self.notes, instruction),
            op::ConstantTrue | op::ConstantFalse => self.read_scalar_constant(instruction, false),
            op::SpecConstantTrue | op::SpecConstantFalse | op::SpecConstant => {
                self.read_scalar_constant(instruction, true)
            }
            op::ConstantComposite | op::SpecConstantComposite => self.read_composite_constant(instruction),
            op::ConstantNull | op::Undef => instructions::composites::zero(values, instruction),
            op::SpecConstantOp => constants::read_operation(values, instruction),
            op::Variable => self.read_variable(instruction),
            op::ExtInst if matches!(values.ids.get(instruction.operand(0))?, Entry::NonSemanticInstructions) => Ok(()),
            // To the reader, an extension matters only through the capabilities and instructions that it brings.
            op::Extension | op::TypeFunction | op::DecorationGroup | op::Nop => Ok(()),
            op::Source | op::SourceContinued | op::SourceExtension | op::String | op::ModuleProcessed => Ok(()),
            op::Line | op::NoLine | op::DecorateId | op::DecorateString | op::MemberDecorateString => Ok(()),
            _ => Err(instruction.unsupported()),
        }
    }

    #[cfg_attr(not(small), inline(always))]
    fn note_name(&mut self, instruction: Instruction) -> Result<()> {
        if let Entry::Undefined(undefined) = self.values.ids.get(instruction.word(1))? {
            undefined.name = Name(self.at);
        }
        Ok(())
    }

    #[cfg_attr(not(small), inline(always))]
    fn note_decoration(&mut self, target: u32, decoration: u32) -> Result<()> {
        use Decoration::*;
        let (ids, is) = (&mut self.values.ids, |known: Decoration| decoration == known as u32);
        if is(RelaxedPrecision) || is(ColMajor) {
            return Ok(());
        } else if is(Block) {
            return ids.marks(target).map(|marks| marks.insert(Marks::BLOCK));
        } else if is(NoContraction) {
            self.has_precise = true;
            return ids.marks(target).map(|marks| marks.insert(Marks::PRECISE));
        } else if is(Invariant) {
            self.math = FastMath::empty();
        } else if is(FPRoundingMode) {
            return Err(unsupported(Enumerant::Decoration, decoration));
        }
        self.notes.attach(ids, target, self.at)
    }

    fn read_import(&mut self, instruction: Instruction) -> Result<()> {
        let entry = match instruction.string(2) {
            b"GLSL.std.450" => Entry::GlslInstructions,
            name if name.starts_with(b"NonSemantic.") => Entry::NonSemanticInstructions,
            b"OpenCL.DebugInfo.100" | b"DebugInfo" => Entry::NonSemanticInstructions,
            _ => return Err(Error::unsupported("OpExtInstImport of a set other than GLSL.std.450")),
        };
        self.values.ids.declare(instruction.word(1), entry)
    }

    fn read_memory_model(&mut self, instruction: Instruction) -> Result<()> {
        capabilities::check_memory_model(instruction)?;
        let ir = &mut *self.values.builder().ir;
        if self.options.target_info().keeps_source_details && ir.enables().is_none() {
            // The capabilities and extensions come before it.
            self.scratch.scope(|scratch| capabilities::keep_enables(ir, self.module, self.at, scratch))?;
        }
        Ok(())
    }

    #[inline(never)]
    fn read_variable(&mut self, instruction: Instruction) -> Result<()> {
        let values = &mut *self.values;
        let (ty, id, class) = (memory::pointee(values, instruction)?, instruction.result(), instruction.operand(0));
        let space = SPACES.iter().find(|(known, _)| *known as u32 == class).map(|&(_, space)| space);
        let must_be_listed =
            self.module.minor_version >= LISTS_ALL_GLOBALS || matches!(space, Some(Space::Input | Space::Output));
        if self.entry.are_several() && must_be_listed && !values.ids.marks(id)?.contains(Marks::INTERFACE) {
            return Ok(());
        }
        let space = space.ok_or(unsupported(Enumerant::StorageClass, class))?;
        if space == Space::Private {
            return memory::private_variable(values, instruction);
        }
        let qualifiers = self.notes.of(&mut values.ids, id)?.qualifiers;
        let pointer = self.interface.declare(&mut values.lower, ty, space, &qualifiers)?;
        values.define_pointer(id, pointer)?;
        match (instruction.operand(1), space) {
            (0, _) => Ok(()),
            (initial, Space::Output) => memory::store_id(values, &pointer, initial),
            _ => Err(Error::unsupported("an initializer on a uniform or on shared memory")),
        }
    }
}
