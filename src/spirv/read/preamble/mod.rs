//! Everything before the first function.

pub(super) mod capabilities;
mod constants;
mod entry;
mod types;

use spirv::{Capability, Decoration, StorageClass};

use super::decorations::{Decorations, Notes};
use super::ids::{Entry, Marks};
use super::instructions::{self, memory};
use super::op;
use super::values::Values;
use super::words::{HEADER_WORDS, Instruction, Module, unsupported};
use crate::Options;
use crate::arena::Scratch;
use crate::error::{Enumerant, Error, Place, Result};
use crate::ir::{Barrier, FastMath, Op, Record, Space, Stage, Type};
use crate::lower::interface::Extras;
use crate::lower::types::{Name, Qualifiers, TypeFlags};
use crate::lower::{Interface, TypeId};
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
    let extras = Extras::of(options.target_info(), values.origin.is_traced);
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
        self.read_declarations()?;
        self.interface.finish(&mut self.values.lower)?;
        let entry_function = self.entry.finish(self.module, self.values, self.notes, self.options)?;
        let math = self.values.builder().ir.modes().fold(self.math, |math, mode| math & mode.permitted_math());
        Ok(Declared { first_function: self.at, entry_function, math, has_precise: self.has_precise })
    }

    #[inline(never)]
    fn read_declarations(&mut self) -> Result<()> {
        let (mut stream, keeps_names) = (self.module.stream(self.at), !self.options.strip_names);
        let mut at = self.at;
        loop {
            let instruction = stream.next()?;
            let (values, notes) = (&mut *self.values, &mut *self.notes);
            match instruction.opcode() {
                op::Name if keeps_names => values.ids.get(instruction.word(1)).map(|entry| entry.set_name(Name(at))),
                op::MemberName if keeps_names => notes.attach(&mut values.ids, instruction.word(1), at),
                op::Decorate => self.note_decoration(instruction.word(1), instruction.word(2)),
                op::MemberDecorate => self.note_decoration(instruction.word(1), instruction.word(3)),
                op::TypePointer => types::read_pointer(values, notes, instruction),
                op::TypeVoid | op::TypeBool | op::TypeInt | op::TypeFloat => types::read_scalar(values, instruction),
                op::TypeVector => types::read_vector(values, instruction),
                op::TypeStruct => types::read_struct(values, notes, instruction),
                op::Constant if constants::read_plainly(&mut values.ids, instruction).is_some() => Ok(()),
                op::Variable => self.read_variable(instruction),
                op::Capability => capabilities::read(values, instruction.word(1)),
                op::ExtInstImport => self.read_import(instruction),
                op::MemoryModel => self.read_memory_model(instruction),
                op::EntryPoint => self.entry.read(self.module, values, self.options, instruction, at),
                op::ExecutionMode | op::ExecutionModeId => self.entry.note_mode(notes, instruction, at),
                op::Name | op::MemberName | op::Source | op::TypeFunction => Ok(()),
                op::Function => return Ok(()),
                _ => self.read_declaration(instruction),
            }?;
            at += instruction.len();
            self.at = at;
        }
    }

    /// Any of the rarer ones.
    #[inline(never)]
    fn read_declaration(&mut self, instruction: Instruction) -> Result<()> {
        let values = &mut *self.values;
        values.begin_instruction(self.at);
        match instruction.opcode() {
            op::GroupDecorate => self.notes.attach_group(&mut values.ids, &mut values.lower.budget, instruction),
            op::TypeMatrix..=op::TypeRuntimeArray | op::TypeRayQueryKHR | op::TypeAccelerationStructureKHR => {
                types::read(values, self.notes, instruction)
            }
            op::TypeForwardPointer => types::read_pointer(values, self.notes, instruction),
            op::Constant | op::ConstantTrue | op::ConstantFalse => self.read_scalar_constant(instruction, false),
            op::SpecConstantTrue | op::SpecConstantFalse | op::SpecConstant => {
                self.read_scalar_constant(instruction, true)
            }
            op::ConstantComposite | op::SpecConstantComposite => self.read_composite_constant(instruction),
            op::ConstantCompositeReplicateEXT | op::SpecConstantCompositeReplicateEXT
                if crate::subset::READS_EVERYTHING =>
            {
                self.read_composite_constant(instruction)
            }
            op::ConstantNull | op::Undef => instructions::composites::zero(values, instruction),
            op::SpecConstantOp => constants::read_operation(values, instruction),
            op::ExtInst if matches!(values.ids.get(instruction.operand(0))?, Entry::NonSemanticInstructions) => Ok(()),
            // To the reader, an extension matters only through the capabilities and instructions that it brings.
            op::Extension | op::DecorationGroup | op::Nop => Ok(()),
            op::SourceContinued | op::SourceExtension | op::String | op::ModuleProcessed => Ok(()),
            op::DecorateId if instruction.word(2) == Decoration::ArrayStrideIdEXT as u32 => {
                Err(unsupported(Enumerant::Decoration, instruction.word(2)))
            }
            op::Line | op::NoLine | op::DecorateId | op::DecorateString | op::MemberDecorateString => Ok(()),
            _ => Err(instruction.unsupported()),
        }
    }

    #[cfg_attr(not(small), inline(always))]
    fn note_decoration(&mut self, target: u32, decoration: u32) -> Result<()> {
        use Decoration::*;
        const SPECIAL: u64 = 1 << RelaxedPrecision as u32
            | 1 << ColMajor as u32
            | 1 << Block as u32
            | 1 << NoContraction as u32
            | 1 << Invariant as u32
            | 1 << FPRoundingMode as u32
            | 1 << FPFastMathMode as u32;
        if decoration < u64::BITS && SPECIAL >> decoration & 1 != 0 {
            return self.note_special_decoration(target, decoration);
        }
        self.notes.attach(&mut self.values.ids, target, self.at)
    }

    #[inline(never)]
    fn note_special_decoration(&mut self, target: u32, decoration: u32) -> Result<()> {
        use Decoration::*;
        let (ids, is) = (&mut self.values.ids, |known: Decoration| decoration == known as u32);
        if is(Block) {
            ids.marks(target).map(|marks| marks.insert(Marks::BLOCK))
        } else if is(RelaxedPrecision) || is(ColMajor) {
            Ok(())
        } else if is(NoContraction) {
            self.has_precise = true;
            ids.marks(target).map(|marks| marks.insert(Marks::PRECISE))
        } else if is(Invariant) {
            self.math = FastMath::empty();
            self.notes.attach(ids, target, self.at)
        } else {
            Err(unsupported(Enumerant::Decoration, decoration))
        }
    }

    #[inline(never)]
    fn read_import(&mut self, instruction: Instruction) -> Result<()> {
        if instruction.tail(2).as_flattened() == b"GLSL.std.450\0\0\0\0" {
            return self.values.ids.declare(instruction.word(1), Entry::GlslInstructions);
        }
        let entry = match instruction.string(2) {
            name if name.starts_with(b"NonSemantic.") => Entry::NonSemanticInstructions,
            b"OpenCL.DebugInfo.100" | b"DebugInfo" => Entry::NonSemanticInstructions,
            b"SPV_AMD_shader_trinary_minmax" => Entry::TrinaryInstructions,
            _ => Entry::OtherInstructions,
        };
        self.values.ids.declare(instruction.word(1), entry)
    }

    #[inline(never)]
    fn read_memory_model(&mut self, instruction: Instruction) -> Result<()> {
        self.values.has_vulkan_memory = capabilities::read_memory_model(instruction)?;
        let ir = &mut *self.values.builder().ir;
        if self.options.target_info().keeps_source_details && ir.enables().is_none() {
            // The capabilities and extensions come before it.
            self.scratch.scope(|scratch| capabilities::keep_enables(ir, self.module, self.at, scratch))?;
        }
        Ok(())
    }

    #[inline(never)]
    fn read_variable(&mut self, instruction: Instruction) -> Result<()> {
        instruction.require_words(4)?;
        let values = &mut *self.values;
        values.begin_instruction(self.at);
        let (ty, id, class) = (memory::pointee(values, instruction)?, instruction.result(), instruction.operand(0));
        let space = FIRST_SPACES.get(class as usize).copied().unwrap_or_else(|| space_of(class));
        if self.entry.are_several() {
            let must_be_listed =
                self.module.minor_version >= LISTS_ALL_GLOBALS || matches!(space, Some(Space::Input | Space::Output));
            if must_be_listed && !values.ids.marks(id)?.contains(Marks::INTERFACE) {
                return Ok(());
            }
        }
        let Some(space) = space else {
            if cfg!(feature = "counters") && class == StorageClass::AtomicCounter as u32 {
                return self.declare_counter(id, ty);
            }
            return Err(unsupported(Enumerant::StorageClass, class));
        };
        if space == Space::Private {
            return memory::private_variable(values, instruction);
        }
        let mut own = Decorations::default();
        self.notes.gather(values.ids.undefined(id)?, &mut own, &mut [])?;
        if instruction.len() == 4
            && let Some(pointer) = self.interface.declare_plainly(&mut values.lower, ty, space, &own.qualifiers)?
        {
            return values.define_pointer(id, pointer);
        }
        self.declare_variable(instruction, ty, space, &own.qualifiers)
    }

    #[cold]
    fn declare_counter(&mut self, id: u32, ty: TypeId) -> Result<()> {
        let own = self.notes.of(&mut self.values.ids, id)?;
        let pointer = self.interface.declare_counter(&mut self.values.lower, ty, &own.qualifiers)?;
        self.values.define_pointer(id, pointer)
    }

    #[inline(never)]
    fn declare_variable(
        &mut self,
        instruction: Instruction,
        ty: TypeId,
        space: Space,
        qualifiers: &Qualifiers,
    ) -> Result<()> {
        let values = &mut *self.values;
        if space == Space::Shared && values.lower.types[ty].flags.contains(TypeFlags::BLOCK) {
            // Such blocks all lie over one another.
            return Err(unsupported(Enumerant::Capability, Capability::WorkgroupMemoryExplicitLayoutKHR as u32));
        }
        let pointer = self.interface.declare(&mut values.lower, ty, space, qualifiers)?;
        values.define_pointer(instruction.result(), pointer)?;
        match (instruction.operand(1), space) {
            (0, _) => Ok(()),
            (initial, Space::Output) => {
                memory::store_id(values, &pointer, initial)?;
                // A patch's outputs are shared, so no invocation may go on while another has yet to store this.
                let builder = values.lower.builder();
                if builder.ir.stage() == Stage::TessellationControl {
                    builder.append(
                        Record::new(Op::Barrier, Type::VOID, [])
                            .with_immediate((Barrier::CONTROL | Barrier::OUTPUT).bits()),
                    );
                }
                Ok(())
            }
            _ => Err(Error::unsupported("an initializer on a uniform or on shared memory")),
        }
    }
}

const fn space_of(class: u32) -> Option<Space> {
    let mut known = SPACES.as_slice();
    while let [(first, space), rest @ ..] = known {
        if *first as u32 == class {
            return Some(*space);
        }
        known = rest;
    }
    None
}

/// Of the storage classes that are numbered in a row.
const FIRST_SPACES: [Option<Space>; StorageClass::StorageBuffer as usize + 1] = {
    let (mut spaces, mut class) = ([None; _], 0);
    while class < spaces.len() {
        spaces[class] = space_of(class as u32);
        class += 1;
    }
    spaces
};
