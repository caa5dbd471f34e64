//! Instruction selection: one walk over the IR that builds the machine graph.
//!
//! Each value becomes an operand, which may be a uniform, a literal, or another value with a modifier, and so cost
//! nothing. Patterns are matched on the nodes made so far; a node that they leave without uses is dropped later.

mod address;
mod arrays;
mod attributes;
mod bits;
mod bundle;
mod compute;
mod condition;
mod cube;
mod driver;
mod emulated;
mod float;
mod flow;
mod helpers;
mod inputs;
mod integer;
mod operand;
mod outputs;
mod pixel;
pub(super) mod pressure;
mod sample;
mod scratch;
mod spill;
mod storage;
mod tables;
mod texture;
mod uniforms;
mod usage;

use super::graph::{Bundle, Graph, Kind, MAX_NODES, Node, NodeId};
use super::source::Src;
use super::{Effort, bindings};
use crate::analysis::ConstantTables;
use crate::arena::{List, Scratch, Table};
use crate::bounded::Bounded;
use crate::error::{Detail, Enumerant, Error, Result};
use crate::ir::{Ir, Modes, Op, Record, Shape, Space, Stage, Type, Value};
use crate::r600::isa::AluOp;
use crate::r600::registers::{ComputeRegisters, PixelRegisters, StageRegisters, VertexRegisters};
use crate::r600::{Binding, DriverValue, Generation, Registers, Target, Uniforms, Varying};

/// What selection finds out for the driver.
pub(super) struct Interface<'s> {
    pub registers: Registers,
    pub bindings: List<'s, Binding>,
    pub inputs: List<'s, Varying>,
    pub outputs: List<'s, Varying>,
    pub driver_values: List<'s, DriverValue>,
    pub per_sample_shading: bool,
}

/// Up to four lanes; the others are `Src::NONE`.
type Lanes = [Src; 4];

struct Selector<'i, 's> {
    ir: &'i Ir<'i>,
    target: &'i Target<'i>,
    generation: Generation,
    effort: &'i Effort,
    graph: Graph<'s>,
    interface: Interface<'s>,
    /// By value: how a scalar is used, or which lanes of a vector are.
    uses: Table<'s, u16>,
    /// By value: its operand, or for a vector the place of its lanes. `NONE` for constants not yet seen and spills.
    values: Table<'s, Src>,
    lanes: List<'s, Lanes>,
    /// The first node of the present block, and some of what has been derived in it.
    block_start: NodeId,
    derived: operand::Derived,
    inputs: List<'s, inputs::Input>,
    outputs: List<'s, outputs::Output>,
    /// How many clip distances come before the cull distances, once that has been asked.
    clip_distances: Option<u32>,
    arrays: List<'s, arrays::Array>,
    /// Found only if the shader has a private array.
    tables: Option<ConstantTables<'s>>,
    /// The last write to scratch memory, or a stand-in before the first.
    scratch_token: NodeId,
    scratch_elements: u32,
    /// The same for storage and shared memory, or 0 until it is wanted.
    memory_token: NodeId,
    writes_memory: bool,
    asks_for_helpers: bool,
    /// Cemu makes invalid GLSL of a size query or a cube's index in a program that has a relative write.
    avoids_relative_writes: bool,
    spills: Option<spill::Spills<'s>>,
    constructs: List<'s, flow::Construct>,
    /// Whether to discard, for the discards that have not been issued yet; `NONE` if there are none.
    discard: Src,
    /// Adding a node cannot fail, so that formulas read as formulas. The first failure is kept here.
    failure: Option<Error>,
}

pub(super) fn run<'s>(
    ir: &Ir,
    target: &Target,
    effort: &Effort,
    scratch: Scratch<'s>,
) -> Result<(Graph<'s>, Interface<'s>)> {
    let stage = stage_registers(ir, target)?;
    let mut usage = usage::find(ir, target.key.sample_shading, scratch)?;
    let spills = effort.spill_above.map(|most| spill::choose(ir, &mut usage, most, scratch)).transpose()?;
    let graph = Graph {
        nodes: scratch.list(usage.nodes)?,
        literals: scratch.list(usage.nodes / 8)?,
        words: scratch.list(usage.transfers)?,
        bundles: scratch.list(2 * usage.transfers + usage.inputs.len())?,
        arrays: scratch.list(0)?,
        input_registers: 0,
        has_phis: false,
        has_writes: false,
    };
    let interface = Interface {
        registers: Registers {
            constant_file: target.uniforms == Uniforms::Registers,
            ..Registers::new(target.chip, stage)
        },
        bindings: bindings::assign(ir, target, scratch)?,
        inputs: scratch.list(usage.inputs.len())?,
        outputs: scratch.list(usage.outputs)?,
        driver_values: scratch.list(0)?,
        per_sample_shading: false,
    };
    usage.inputs.reverse();
    let mut selector = Selector {
        ir,
        target,
        generation: target.chip.generation(),
        effort,
        graph,
        interface,
        uses: usage.uses,
        values: scratch.table(ir.record_count(), Src::NONE)?,
        lanes: scratch.list(usage.vectors)?,
        block_start: 0,
        derived: operand::Derived::default(),
        inputs: usage.inputs,
        outputs: scratch.list(usage.outputs + 1)?,
        clip_distances: None,
        arrays: usage.arrays,
        tables: usage.tables,
        scratch_token: 0,
        scratch_elements: 0,
        memory_token: 0,
        writes_memory: usage.writes_memory,
        asks_for_helpers: usage.asks_for_helpers,
        avoids_relative_writes: false,
        spills,
        constructs: scratch.list(0)?,
        discard: Src::NONE,
        failure: None,
    };
    selector.run()?;
    Ok((selector.graph, selector.interface))
}

fn stage_registers(ir: &Ir, target: &Target) -> Result<StageRegisters> {
    let is_evergreen = target.chip.generation().is_evergreen_or_later();
    Err(Error::unsupported(match ir.stage() {
        _ if ir.info().modes().contains(Modes::XFB) => "stream-out (transform feedback)",
        _ if is_evergreen && target.uniforms == Uniforms::Registers => "reading uniform registers from Evergreen on",
        Stage::Vertex => return Ok(StageRegisters::Vertex(VertexRegisters::default())),
        Stage::Fragment => return Ok(StageRegisters::Pixel(PixelRegisters::default())),
        Stage::Compute if is_evergreen => return Ok(StageRegisters::Compute(ComputeRegisters::default())),
        Stage::Compute => "a compute shader before Evergreen",
        Stage::Geometry => "a geometry shader on the R600 family",
        Stage::TessellationControl | Stage::TessellationEvaluation => "tessellation on the R600 family",
        _ => "ray tracing on the R600 family",
    }))
}

fn unsupported_built_in(built_in: u32) -> Error {
    Error::unsupported("on the R600 family,").naming(Detail::Spirv(Enumerant::BuiltIn, built_in))
}

/// The chip has only so many dwords of a built-in, whatever its declaration says.
fn require_inside_built_in(built_in: u32, dword: u32) -> Result<()> {
    use spirv::BuiltIn::{self, *};
    let dwords = match BuiltIn::from_u32(built_in) {
        Some(Position | FragCoord) => 4,
        Some(LocalInvocationId | GlobalInvocationId | WorkgroupId | NumWorkgroups | WorkgroupSize) => 3,
        Some(PointCoord | SamplePosition) => 2,
        Some(FrontFacing | SampleId | SampleMask | HelperInvocation | FragDepth | FragStencilRefEXT) => 1,
        Some(VertexIndex | VertexId | InstanceIndex | InstanceId | BaseVertex | BaseInstance | DrawIndex) => 1,
        Some(PointSize | Layer | ViewportIndex | LocalInvocationIndex) => 1,
        // The distances have a limit of their own, and the rest are refused by name.
        _ => return Ok(()),
    };
    if dword < dwords { Ok(()) } else { Err(Error::invalid("an access runs past the end of a built-in")) }
}

fn require_32_bits(ty: Type) -> Result<()> {
    match ty.bits() {
        64 => Err(Error::unsupported("a 64-bit value (Float64 or Int64) on the R600 family")),
        8 | 16 => Err(Error::unsupported("an 8- or 16-bit value on the R600 family")),
        _ if ty.lanes() > 4 => Err(Error::unsupported("a vector of more than four lanes on the R600 family")),
        _ => Ok(()),
    }
}

const MISALIGNED: Error = Error::unsupported("an access that is not aligned to four bytes");

/// The space of a load or a store. The chip moves only whole dwords.
#[cfg_attr(not(small), inline(always))]
fn aligned_space(record: &Record) -> Result<Space> {
    let access = record.access();
    if access.alignment() < 4 {
        return Err(MISALIGNED);
    }
    Ok(access.space())
}

impl Selector<'_, '_> {
    fn run(&mut self) -> Result<()> {
        self.graph.nodes.push(Node::default())?;
        self.graph.bundles.push(Bundle::default())?;
        self.set_up_inputs()?;
        self.place_arrays()?;
        for value in self.ir.body() {
            if self.uses[value] != 0 {
                self.select(value)?;
                if self.failure.is_some() {
                    break;
                }
            }
        }
        self.failure.map_or(Ok(()), Err)?;
        self.export_outputs()?;
        if self.is_emulated() {
            self.spell_out_for_emulators();
        }
        self.interface.registers.scratch_dwords = 4 * self.scratch_elements;
        self.failure.map_or(Ok(()), Err)
    }

    #[cfg_attr(not(small), inline(always))]
    fn select(&mut self, value: Value) -> Result<()> {
        let record = &self.ir[value];
        let [a, b, c, _] = record.args;
        if record.ty() != Type::F32 && record.ty() != Type::F32.with_lanes(4) {
            require_32_bits(record.ty())?;
        }
        let result = match (record.op(), record.op().shape()) {
            (Op::Extract, _) => self.lane(a, record.immediate().into()),
            (Op::Vector | Op::Element | Op::Phi, _) => return Ok(()),
            (Op::Load | Op::Interpolate, _) => {
                let lanes = self.load(value)?;
                return self.define_lanes(value, lanes);
            }
            (Op::Store, _) => return self.store(value),
            (Op::Dot, _) => self.dot(value),
            (Op::Fma, _) => {
                let [a, b, c] = [a, b, c].map(|operand| self.value(operand));
                self.mul_add(a, b, c)
            }
            (Op::Select, _) => self.choose(record.ty(), a, b, c),
            (Op::Ddx | Op::Ddy, _) => {
                let operand = self.value(a);
                self.derivative(record.op(), record.immediate(), [operand, Src::NONE, Src::NONE, Src::NONE])[0]
            }
            (_, Shape::FloatUnary) => self.float_unary(record),
            (_, Shape::FloatBinary) => self.float_binary(record),
            (_, Shape::FloatCompare | Shape::IntCompare) => self.compare(record),
            (Op::Bitcast | Op::PackHalf | Op::UnpackHalf | Op::QuantizeHalf, _) => self.integer(record),
            (_, Shape::Special) => return self.select_special(value),
            _ => self.integer(record),
        };
        self.define(value, result);
        Ok(())
    }

    #[inline(never)]
    fn select_special(&mut self, value: Value) -> Result<()> {
        match self.ir[value].op() {
            Op::Branch => self.begin_if(value),
            Op::Jump => self.jump(value),
            Op::Else | Op::Merge | Op::Loop | Op::Exit => self.label(value),
            Op::Block | Op::Return => Ok(()),
            Op::Discard | Op::Demote => self.discard(self.ir[value].args[0]),
            Op::Sample | Op::SampleLod | Op::SampleGrad | Op::Fetch | Op::Gather => self.texture(value),
            Op::QueryLod | Op::ImageSize | Op::ImageLevels | Op::ImageSamples => self.texture(value),
            Op::Pack64 | Op::Low32 | Op::High32 => require_32_bits(Type::I64),
            Op::Atomic if self.ir[value].access().space() == Space::Shared => self.atomic_in_shared(value),
            Op::Atomic | Op::ImageAtomic => self.atomic_in_storage(value),
            Op::BufferSize => self.storage_size(value),
            Op::ImageLoad => {
                self.read_memory(value, Self::load_image).and_then(|texel| self.define_lanes(value, texel))
            }
            Op::ImageStore => self.store_image(value),
            Op::Barrier => self.barrier(value),
            Op::IsHelper if self.ir.stage() == Stage::Fragment => {
                let is_helper = self.is_helper();
                self.define_lanes(value, [is_helper; 4])
            }
            op => Err(Error::unsupported(op.name())),
        }
    }

    fn load(&mut self, value: Value) -> Result<Lanes> {
        let record = &self.ir[value];
        match if record.op() == Op::Interpolate { Space::Input } else { aligned_space(record)? } {
            Space::Input if self.ir.asks_for_helper(value) => Ok(storage::only(self.is_helper())),
            Space::Input => self.load_input(value),
            Space::Uniform | Space::PushConstant => self.load_uniform(value),
            Space::Private => self.load_array(value),
            Space::Global => self.read_memory(value, Self::load_storage),
            Space::Shared => self.read_memory(value, Self::load_shared),
            space => Err(unsupported_space(space)),
        }
    }

    #[inline(never)]
    fn store(&mut self, value: Value) -> Result<()> {
        let data = self.ir[value].args[2];
        require_32_bits(self.ir[data].ty())?;
        let space = aligned_space(&self.ir[value])?;
        if space == Space::Private {
            return self.store_array(value);
        }
        let lanes = self.lanes_of(data);
        match space {
            Space::Output => self.store_output(value, lanes),
            Space::Global => self.store_storage(value, lanes),
            Space::Shared => self.store_shared(value, lanes),
            space => Err(unsupported_space(space)),
        }
    }

    #[cfg_attr(not(small), inline(always))]
    fn define(&mut self, value: Value, result: Src) {
        self.values[value] = result;
        if self.spills.is_some() {
            self.spill_if_chosen(value);
        }
    }

    fn define_lanes(&mut self, value: Value, lanes: Lanes) -> Result<()> {
        if self.ir[value].ty().lanes() == 1 {
            self.define(value, lanes[0]);
            return Ok(());
        }
        self.values[value] = Src::node(self.lanes.len() as u16);
        self.lanes.push(lanes)
    }

    /// The lanes of a value that anything uses.
    fn used_lanes(&self, value: Value) -> u8 {
        if self.ir[value].ty().lanes() == 1 { 1 } else { self.uses[value] as u8 & 0xF }
    }

    #[inline]
    fn lane(&mut self, vector: Value, lane: usize) -> Src {
        match self.ir[vector].op() {
            Op::Vector => self.value(self.ir.operand(vector, lane)),
            _ if self.ir[vector].ty().lanes() == 1 => self.value(vector),
            _ => self.lanes[self.values[vector].payload()][Bounded(lane)],
        }
    }

    /// All the lanes of a scalar or a vector; none for `Value::NONE`.
    fn lanes_of(&mut self, value: Value) -> Lanes {
        let count = if value.is_some() { self.ir[value].ty().lanes() } else { 0 };
        core::array::from_fn(|lane| if lane < count { self.lane(value, lane) } else { Src::NONE })
    }

    #[cold]
    fn fail(&mut self, error: Error) {
        self.failure.get_or_insert(error);
    }

    #[cfg_attr(not(small), inline(always))]
    fn or_fail<T: Default>(&mut self, result: Result<T>) -> T {
        result.unwrap_or_else(|error| {
            self.fail(error);
            T::default()
        })
    }

    fn next_node(&self) -> NodeId {
        self.graph.nodes.len() as NodeId
    }

    /// Adds a node, or gives 0 after a failure.
    #[inline(never)]
    fn add(&mut self, node: Node) -> NodeId {
        self.push(node)
    }

    /// The same for the commonest kind, whose fields then need not pass through memory.
    #[inline(never)]
    fn add_alu(&mut self, op: AluOp, a: Src, b: Src, c: Src) -> NodeId {
        self.push(Node::alu(op, [a, b, c]))
    }

    #[cfg_attr(not(small), inline(always))]
    fn push(&mut self, node: Node) -> NodeId {
        let id = self.next_node();
        if usize::from(id) >= MAX_NODES {
            self.fail(Error::limit(MAX_NODES as u32, "machine operations"));
            return 0;
        } else if let Err(error) = self.graph.nodes.push(Node { home: id, ..node }) {
            self.fail(error);
            return 0;
        }
        Src::for_each_node(node.src, |used| self.count_use(used));
        id
    }

    #[cfg_attr(not(small), inline(always))]
    fn count_use(&mut self, used: NodeId) {
        let uses = &mut self.graph.nodes[used].uses;
        match uses.checked_add(1) {
            Some(more) => *uses = more,
            None => self.fail(Error::limit(u16::MAX.into(), "uses of one value")),
        }
    }

    /// Adds the words of a fetch, a write or an export, and gives their place.
    fn add_words(&mut self, words: [u32; 3]) -> u16 {
        let pushed = self.graph.words.push(words);
        self.or_fail(pushed);
        self.graph.words.len().saturating_sub(1) as u16
    }

    /// A node that stands for memory as it is at the start, for loads to depend on.
    fn add_token(&mut self) -> NodeId {
        self.add(Node::new(Kind::Dead))
    }
}

fn unsupported_space(space: Space) -> Error {
    Error::unsupported(match space {
        Space::Output => "reading an output back on the R600 family",
        _ => "this storage class on the R600 family",
    })
}
