//! Instruction selection: one walk over the IR that builds the machine IR.
//!
//! Needs: IR that is legal for the family. Gives: the graph, and what the driver must bind. Cost: two walks.
//!
//! Each value becomes an operand, which may be a uniform, a literal, or another value with a modifier, and so cost
//! nothing. Patterns are matched on the nodes made so far; a node that they leave without uses is dropped later.
//!
//! Selection knows operations only, and asks a [`Stage`] about inputs and outputs. Its state is in parts, each private
//! to its module. The other modules are plain functions, one family of operations each.
//!
//! | Part | Owns |
//! | --- | --- |
//! | [`Builder`] | the graph, the present block, the first failure |
//! | [`Context`] | each value's operand, or its place if it is spilled; it lends the three parts around it here |
//! | `Resources` | the bindings and the driver's values |
//! | `ScratchMemory` | its size, and the order of its accesses |
//! | `Arrays` | where each private array and constant table is |
//! | `memory::Order` | the order of accesses to storage and shared memory |
//! | [`Flow`] | the open ifs and loops, and the discards that wait |

pub mod address;
mod arrays;
mod bits;
mod builder;
mod condition;
mod context;
mod counters;
mod cube;
mod doubles;
mod doubling;
pub mod emulated;
mod fetch;
mod fields;
mod float;
mod flow;
pub mod gds;
mod handle;
pub mod helpers;
mod index;
pub mod integer;
mod memory;
pub mod pressure;
mod resources;
pub mod ring;
mod sample;
mod scratch;
pub mod shared;
mod spill;
mod stage;
mod storage;
mod tables;
pub mod texture;
pub mod uniforms;
mod unnormalised;
mod usage;

pub use builder::{Builder, Derivation};
pub use context::Context;
pub use flow::Flow;
pub use memory::Order;
pub use stage::{Stage, StageTraits};

use super::layout::OutputLayout;
use super::mir::{EMPTY, Graph, Vec4, only};
use super::stages::HAS_STAGES;
use super::{Binding, Chip, DriverValue, Target};
use crate::arena::{List, Scratch};
use crate::bounded::Bounded;
use crate::error::{Error, Place, Result};
use crate::ir::{Ir, Op, Record, Shape, Space, Type, Value, VariableFlags};
use arrays::Arrays;
use spill::Spills;

/// How one attempt trades registers against short code.
#[derive(Clone, Copy)]
pub struct Policy {
    pub register_budget: u32,
    /// Whether varyings are interpolated where they are read, not once at the start.
    pub interpolates_late: bool,
    /// How many registers the arrays that are indexed at run time may take; the rest go to scratch memory.
    pub array_registers: u32,
    /// Whether constant tables may be among those.
    pub has_tables_in_registers: bool,
    /// If set, values are spilled until no more than this many are live in source order.
    pub spill_above: Option<u16>,
    /// Whether the registers that the hardware fills are spilled at the start, and not each input where it is loaded.
    pub spills_inputs_first: bool,
    /// How many elements of spilled values stay in registers after they are written or read.
    pub cached_elements: u8,
}

#[derive(Clone, Copy)]
pub struct Job<'i> {
    pub ir: &'i Ir<'i>,
    pub target: &'i Target<'i>,
    pub policy: &'i Policy,
    /// Where the outputs are, in a stage that writes them to memory; for a copy shader, where its inputs are.
    pub output_layout: Option<&'i OutputLayout<'i>>,
    /// For a copy shader, which has no IR of its own.
    pub geometry: Option<&'i Ir<'i>>,
}

impl<'i> Job<'i> {
    pub fn output_layout(&self) -> Result<&'i OutputLayout<'i>> {
        self.output_layout.ok_or(Error::internal("the outputs have not been given a place"))
    }
}

pub struct Selected<'s> {
    pub graph: Graph<'s>,
    pub bindings: List<'s, Binding>,
    pub driver_values: List<'s, DriverValue>,
    pub scratch_dwords: u32,
}

struct Selector<'i, 's> {
    cx: Context<'i, 's>,
    stage: &'i mut dyn Stage,
    arrays: Arrays<'s>,
    order: memory::Order,
    flow: Flow<'s>,
}

pub fn run<'s>(job: Job, traits: &StageTraits, stage: &mut dyn Stage, scratch: Scratch<'s>) -> Result<Selected<'s>> {
    let mut arrays = Arrays::new(scratch)?;
    let mut usage = usage::find(job.ir, stage, &mut arrays, scratch)?;
    usage.size.tuples = 2 * (usage.size.words + usage.outputs + 1) + stage.inputs();
    let spills = job.policy.spill_above.map(|most| Spills::choose(job, &mut usage, most, scratch)).transpose()?;
    let mir = Builder::new(job.target.chip, usage.size, spills.is_none(), scratch)?;
    let known = context::Prepared { mir, effects: usage.effects, uses: usage.uses, vectors: usage.vectors, spills };
    let cx = Context::new(job, traits, known, scratch)?;
    let mut selector = Selector { flow: Flow::new(&cx, scratch)?, cx, stage, arrays, order: memory::Order::default() };
    selector.run()?;
    let Context { mir, resources, scratch, .. } = selector.cx;
    let (bindings, driver_values) = resources.finish();
    Ok(Selected { graph: mir.finish()?, bindings, driver_values, scratch_dwords: scratch.dwords() })
}

/// Gives a refusal the record that it is about.
#[cold]
pub fn at(error: Error, value: Value) -> Error {
    error.at(Place::Value(value.id().into()))
}

#[cfg_attr(not(small), inline(always))]
pub fn require_32_bits(ty: Type) -> Result<()> {
    const SCALARS: u32 = 1 << Type::VOID.0 | 1 << Type::BOOL.0 | 1 << Type::I32.0 | 1 << Type::F32.0;
    if (SCALARS >> ty.scalar().0 & 1 != 0) & (ty.lanes() <= 4) { Ok(()) } else { Err(unsupported_type(ty)) }
}

#[cold]
fn unsupported_type(ty: Type) -> Error {
    Error::unsupported(match ty.bits() {
        64 => "a 64-bit value (Float64 or Int64), in a build without `wide`,",
        8 | 16 => "an 8- or 16-bit value, in a build without `wide`,",
        _ => "a vector of more than four components on the R600 family",
    })
}

pub const MISALIGNED: Error = Error::unsupported("an access that is not aligned to four bytes");

/// The space of a load or a store. The chip moves only whole dwords.
#[cfg_attr(not(small), inline(always))]
fn aligned_space(record: &Record) -> Result<Space> {
    let access = record.access();
    if access.alignment() < 4 {
        return Err(MISALIGNED);
    }
    Ok(access.space())
}

fn unsupported_space(space: Space) -> Error {
    Error::unsupported(match space {
        Space::Output => "reading an output back on the R600 family",
        _ => "this storage class on the R600 family",
    })
}

impl Selector<'_, '_> {
    fn run(&mut self) -> Result<()> {
        self.stage.begin(&mut self.cx)?;
        self.cx.spill_inputs();
        self.arrays.place(&mut self.cx)?;
        let ir = self.cx.ir;
        self.select_leading_loads()?;
        for (value, record) in ir.walk_work() {
            if !self.cx.is_used(value) {
                continue;
            } else if record.op() == Op::Extract {
                // Its vector has a type that the chip has.
                let component = self.cx.component(record.vector(), record.component());
                self.cx.define(value, component);
            } else if let Err(error) = self.select(value, record) {
                return Err(at(error, value));
            }
            if let Some(&error) = self.cx.mir.failure() {
                return Err(at(error, value));
            }
        }
        self.stage.end(&mut self.cx, &mut self.flow)?;
        if self.cx.is_spilling() {
            spill::remove_unused(&mut self.cx.mir);
        }
        doubling::run(&mut self.cx.mir);
        if self.cx.mir.is_emulated() {
            emulated::spell_out(&mut self.cx.mir);
        }
        Ok(())
    }

    /// These make no node, and only their components follow them.
    #[inline(never)]
    fn select_leading_loads(&mut self) -> Result<()> {
        let (ir, mut components) = (self.cx.ir, EMPTY);
        for (value, record) in ir.records_between(Value::ENTRY, ir.next(ir.before_work())) {
            if record.op() == Op::Extract {
                self.cx.define(value, components[Bounded(record.component())]);
            } else if self.cx.is_used(value) {
                let loaded = require_32_bits(record.ty()).and_then(|()| self.load(value, record));
                components = loaded.map_err(|error| at(error, value))?;
                self.cx.define_components(value, components)?;
            }
        }
        Ok(())
    }

    #[cfg_attr(not(small), inline(always))]
    fn select(&mut self, value: Value, record: &Record) -> Result<()> {
        let cx = &mut self.cx;
        if let Err(refusal) = require_32_bits(record.ty()) {
            return if cx.has_pairs() && record.ty().bits() == u64::BITS {
                doubles::select(cx, value, record)
            } else {
                Err(refusal)
            };
        }
        let result = match (record.op(), record.op().shape()) {
            (Op::FAdd, _) => float::add(cx, record, false),
            (Op::FSub, _) => float::add(cx, record, true),
            (Op::FMul, _) => float::multiply(cx, record),
            (Op::Vector | Op::Element | Op::Phi, _) => return Ok(()),
            (Op::Load | Op::Interpolate, _) => {
                let components = self.load(value, record)?;
                return self.cx.define_components(value, components);
            }
            (Op::Store, _) => return self.store(value),
            (Op::Dot, _) => float::dot(cx, record),
            (Op::Fma, _) => {
                let [a, b, c] = record.triple().map(|operand| cx.value(operand));
                cx.mir.mul_add(a, b, c)
            }
            (Op::Select, _) => condition::choose(cx, record),
            (Op::Ddx | Op::Ddy, _) => {
                let operand = cx.value(record.lhs());
                texture::derivative(cx, record.op(), record.immediate(), only(operand))[0]
            }
            (_, Shape::FloatCompare | Shape::FloatToFloat)
                if cx.has_pairs() && cx.ir[record.lhs()].ty() == Type::F64 =>
            {
                return doubles::select(cx, value, record);
            }
            (_, Shape::FloatUnary) => float::unary(cx, record),
            (_, Shape::FloatBinary) => float::binary(cx, record),
            (_, Shape::FloatCompare | Shape::IntCompare) => condition::compare(cx, record),
            (Op::Bitcast | Op::PackHalf | Op::UnpackHalf | Op::QuantizeHalf, _) => integer::select(cx, record),
            (_, Shape::Special) => return self.select_special(value),
            _ => integer::select(cx, record),
        };
        cx.define(value, result);
        Ok(())
    }

    #[inline(never)]
    fn select_special(&mut self, value: Value) -> Result<()> {
        let Selector { cx, stage, order, flow, .. } = self;
        match cx.ir[value].op() {
            Op::Branch => flow.begin_if(cx, value)?,
            Op::Jump => flow.jump(cx, value)?,
            Op::Else | Op::Merge | Op::Loop | Op::Exit => flow.label(cx, value),
            Op::Block | Op::Return => {}
            Op::Discard | Op::Demote => flow.discard(cx, cx.ir[value].condition()),
            Op::Sample | Op::SampleLod | Op::SampleGrad | Op::Fetch | Op::Gather => texture::select(cx, value)?,
            Op::QueryLod | Op::ImageSize | Op::ImageLevels | Op::ImageSamples => texture::select(cx, value)?,
            Op::Low32 | Op::High32 if cx.has_pairs() => doubles::select(cx, value, &cx.ir[value])?,
            Op::Pack64 | Op::Low32 | Op::High32 => require_32_bits(Type::I64)?,
            Op::Atomic | Op::ImageAtomic | Op::ImageStore if Chip::ONLY_BEFORE_EVERGREEN => {
                return Err(storage::NO_RATS);
            }
            Op::Atomic if cx.ir[value].access().space() == Space::Shared => shared::atomic(cx, order, value)?,
            Op::Atomic
                if cfg!(feature = "counters") && cx.ir.variable(cx.ir[value].base()).is(VariableFlags::COUNTER) =>
            {
                counters::atomic(cx, order, value)?
            }
            Op::Atomic | Op::ImageAtomic => storage::atomic(cx, order, value)?,
            Op::BufferSize => storage::size(cx, value)?,
            Op::ImageLoad => {
                let texel = memory::read(cx, value, &mut |cx| storage::load_image(cx, order, *stage, value))?;
                cx.define_components(value, texel)?;
            }
            Op::ImageStore => storage::store_image(cx, order, value)?,
            Op::Barrier => memory::barrier(cx, value, stage.has_several_waves()),
            Op::IsHelper if cx.stage.has_helpers => {
                let is_helper = helpers::is_helper(cx);
                cx.define(value, is_helper);
            }
            Op::UrbWrite | Op::EmitVertex | Op::EndPrimitive if HAS_STAGES => stage.send(cx, value)?,
            Op::UrbRead if HAS_STAGES => {
                let read = stage.load_output(cx, value)?;
                cx.define_components(value, read)?;
            }
            op if op.is_query() => return Err(Error::unsupported("a ray query on the R600 family")),
            Op::Subgroup => return Err(Error::unsupported("a subgroup operation on a quad, on the R600 family,")),
            Op::Residency | Op::IsResident => return Err(Error::unsupported("sparse residency on the R600 family")),
            Op::BeginInterlock | Op::EndInterlock => {
                return Err(Error::unsupported("fragment shader interlock on the R600 family"));
            }
            op => return Err(Error::unsupported(op.name())),
        }
        Ok(())
    }

    #[inline(never)]
    fn load(&mut self, value: Value, record: &Record) -> Result<Vec4> {
        let Selector { cx, stage, arrays, order, .. } = self;
        Ok(match if record.op() == Op::Interpolate { Space::Input } else { aligned_space(record)? } {
            Space::Input if cx.ir.asks_for_helper(value) => only(helpers::is_helper(cx)),
            Space::Input => stage.load_input(cx, value)?,
            Space::Uniform | Space::PushConstant => uniforms::load(cx, value, record)?,
            Space::Output if HAS_STAGES => stage.load_output(cx, value)?,
            Space::Private => arrays.load(cx, value),
            Space::Global => memory::read(cx, value, &mut |cx| storage::load(cx, order, value))?,
            Space::Shared if !Chip::ONLY_BEFORE_EVERGREEN => {
                memory::read(cx, value, &mut |cx| shared::load(cx, order, value))?
            }
            space => return Err(unsupported_space(space)),
        })
    }

    #[inline(never)]
    fn store(&mut self, value: Value) -> Result<()> {
        let Selector { cx, stage, arrays, order, flow } = self;
        let data = cx.ir[value].data();
        require_32_bits(cx.ir[data].ty())?;
        let space = aligned_space(&cx.ir[value])?;
        if space == Space::Private {
            arrays.store(cx, value);
            return Ok(());
        }
        let is_deferred = cx.is_spilling() && space == Space::Output;
        let data = if is_deferred { cx.deferred_components_of(data) } else { cx.components_of(data) };
        match space {
            Space::Output => stage.store_output(cx, value, data, flow.is_nested()),
            Space::Global | Space::Shared if Chip::ONLY_BEFORE_EVERGREEN => Err(storage::NO_RATS),
            Space::Global => storage::store(cx, order, value, data),
            Space::Shared => shared::store(cx, order, value, data),
            space => Err(unsupported_space(space)),
        }
    }
}
