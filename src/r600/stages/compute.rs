//! The CS stage, from Evergreen on. It exports nothing.
//!
//! | Register | At the start |
//! | --- | --- |
//! | R0.xyz | the invocation's id in its workgroup |
//! | R1.xyz | the workgroup's id |
//!
//! | State register | Says |
//! | --- | --- |
//! | SPI_COMPUTE_NUM_THREAD_X, _Y, _Z | the workgroup's size |
//! | SQ_LDS_ALLOC | its shared memory, and its waves |

use spirv::BuiltIn;

use super::inputs::{Input, Inputs};
use super::{HardwareStage, Interface};
use crate::arena::Scratch;
use crate::error::{Error, Result};
use crate::ir::{Ir, Value};
use crate::r600::DriverValueKind;
use crate::r600::bindings::Rats;
use crate::r600::isa::AluOp;
use crate::r600::mir::{Src, Vec4, only};
use crate::r600::registers::{ComputeRegisters, StageRegisters, lds_alloc};
use crate::r600::select::{self, Builder, Context, Flow, Job, Selected, Stage, StageTraits, shared};

pub(super) const STAGE: HardwareStage = HardwareStage { gx2_register_budget: None, select };
const TRAITS: StageTraits = StageTraits { rats: Rats::From(|_, _| 0), has_helpers: false };

const MAX_THREADS: u32 = 1024;

struct Compute<'i, 's> {
    ir: &'i Ir<'i>,
    inputs: Inputs<'s>,
    group_size: [u32; 3],
    waves: u32,
    shared_dwords: u32,
}

fn select<'s>(job: Job, scratch: Scratch<'s>) -> Result<(Selected<'s>, Interface<'s>)> {
    let group_size = job.ir.info().workgroup_size.map(|size| u32::from(size.get()));
    let threads = group_size.into_iter().fold(1, u32::saturating_mul);
    if threads == 0 {
        return Err(Error::invalid("the compute shader has no workgroup size"));
    } else if threads > MAX_THREADS {
        return Err(Error::limit(MAX_THREADS, "invocations in a workgroup"));
    }
    let waves = 1 + (threads - 1).checked_div(job.target.chip.workgroup_wave_size()).unwrap_or(0);
    let mut stage = Compute { ir: job.ir, inputs: Inputs::new(scratch)?, group_size, waves, shared_dwords: 0 };
    let selected = select::run(job, &TRAITS, &mut stage, scratch)?;
    let lds_alloc = lds_alloc::SIZE.put(stage.shared_dwords) | lds_alloc::WAVES.put(waves);
    Ok((selected, Interface::new(StageRegisters::Compute(ComputeRegisters { group_size, lds_alloc }), scratch)?))
}

impl Stage for Compute<'_, '_> {
    fn note_input(&mut self, load: Value, used: u8) -> Result<()> {
        self.inputs.note(self.ir, load, used)
    }

    fn inputs(&self) -> usize {
        self.inputs.list.len()
    }

    fn begin(&mut self, cx: &mut Context) -> Result<()> {
        use BuiltIn::{GlobalInvocationId, LocalInvocationId, LocalInvocationIndex, WorkgroupId};
        self.shared_dwords = shared::place_variables(cx)?;
        let (inputs, size) = (&mut self.inputs, self.group_size);
        inputs.put_in_order();
        let varying = size.iter().rev().fold(0, |axes, &size| axes << 1 | u8::from(size > 1));
        let wanted = inputs.used_of(&[LocalInvocationId, GlobalInvocationId])
            | (0b111 * inputs.used_of(&[LocalInvocationIndex]));
        let local = cx.mir.add_input_register(wanted & varying).map(|id| if id == Src::NONE { Src::ZERO } else { id });
        let group = cx.mir.add_input_register(inputs.used_of(&[WorkgroupId, GlobalInvocationId]));
        inputs.finish(&mut |input| built_in(cx, input, size, local, group))
    }

    fn load_input(&mut self, cx: &mut Context, load: Value) -> Result<Vec4> {
        self.inputs.load(cx, load)
    }

    fn store_output(&mut self, _: &mut Context, _: Value, _: Vec4, _: bool) -> Result<()> {
        Err(Error::invalid("a compute shader has no outputs"))
    }

    fn has_several_waves(&self) -> bool {
        self.waves > 1
    }

    fn end(&mut self, _: &mut Context, _: &mut Flow) -> Result<()> {
        Ok(())
    }
}

fn built_in(
    cx: &mut Context,
    input: &Input,
    [width, height, depth]: [u32; 3],
    local: Vec4,
    group: Vec4,
) -> Result<Vec4> {
    let (sizes, mir) = ([width, height, depth, 1], &mut cx.mir);
    Ok(match input.key.built_in() {
        Some(BuiltIn::LocalInvocationId) => local,
        Some(BuiltIn::WorkgroupId) => group,
        Some(BuiltIn::DeviceIndex) => only(Src::ZERO),
        Some(BuiltIn::WorkgroupSize) => sizes.map(|size| mir.int(size)),
        Some(BuiltIn::GlobalInvocationId) => core::array::from_fn(|axis| {
            if input.used >> axis & 1 != 0 { flatten(mir, group[axis], sizes[axis], local[axis]) } else { Src::NONE }
        }),
        Some(BuiltIn::LocalInvocationIndex) => {
            let row = flatten(mir, local[2], height, local[1]);
            only(flatten(mir, row, width, local[0]))
        }
        Some(BuiltIn::NumWorkgroups) => {
            let [x, y, z] = cx.resources.driver_value(DriverValueKind::GroupCount, 0)?;
            [x, y, z, Src::NONE]
        }
        _ => return Err(input.unsupported()),
    })
}

/// `outer * size + inner`, where `inner` is below `size`. Ids have at most 16 bits.
fn flatten(mir: &mut Builder, outer: Src, size: u32, inner: Src) -> Src {
    match outer {
        Src::ZERO => inner,
        _ if size == 1 => outer,
        _ => {
            let size = mir.int(size);
            mir.op3(AluOp::MuladdUint24, [outer, size, inner])
        }
    }
}
