//! A program decoded once, so that running it decodes nothing.

use shaderkiln::internal::decode::{Alu, Cf, CfKind, Fetch, Gds, Group, Operand, Program};
use shaderkiln::internal::isa::{AluFlags, alu0, index_mode};
use shaderkiln::r600::{Generation, Rule};

use super::{Fault, FaultKind};

#[derive(Clone, Debug)]
pub(super) struct Decoded {
    /// By address; none where ALU_EXTENDED leads into a marker.
    steps: Vec<Option<Step>>,
}

#[derive(Clone, Debug)]
pub(super) struct Step {
    pub(super) cf: Cf,
    pub(super) groups: Vec<Bundle>,
    pub(super) fetches: Vec<Fetch>,
    pub(super) gds: Vec<Gds>,
}

#[derive(Clone, Debug)]
pub(super) struct Bundle {
    pub(super) slots: Vec<Slot>,
    pub(super) literals: [u32; 4],
    /// Those of all its operations.
    pub(super) flags: AluFlags,
    pub(super) pops: [bool; 2],
}

#[derive(Clone, Debug)]
pub(super) struct Slot {
    pub(super) number: usize,
    pub(super) alu: Alu,
    pub(super) operands: heapless::Vec<Operand, 3>,
    pub(super) destination: Option<u8>,
    /// The channel of AR that its relative operands use.
    pub(super) ar_channel: usize,
}

impl Decoded {
    /// Decodes up to the end of the program, or the RETURN of a fetch shader.
    pub(super) fn new(code: &[u32], generation: Generation) -> Result<Self, Fault> {
        let (program, mut steps) = (Program::new(code, generation), Vec::new());
        for cf in program.instructions() {
            let mut step = Step { cf: cf?, groups: Vec::new(), fetches: Vec::new(), gds: Vec::new() };
            let (kind, next) = (step.cf.kind, step.cf.next);
            match &kind {
                CfKind::Alu(clause) => {
                    step.groups = program.groups(clause).map(|group| Bundle::new(&group?)).collect::<Result<_, _>>()?;
                }
                CfKind::Fetch(clause) => {
                    step.fetches = program.fetches(clause).collect::<Result<_, _>>()?;
                    step.gds = program.gds(clause).collect::<Result<_, _>>()?;
                }
                _ => {}
            }
            steps.push(Some(step));
            steps.resize(next as usize, None);
        }
        Ok(Self { steps })
    }

    pub(super) fn steps(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().flatten()
    }

    pub(super) fn at(&self, address: u32) -> Result<&Step, Rule> {
        self.steps.get(address as usize).and_then(Option::as_ref).ok_or(Rule::TargetOutside)
    }
}

impl Bundle {
    fn new(group: &Group) -> Result<Self, Fault> {
        Ok(Self {
            slots: group.by_slot().map(|(number, alu)| Slot::new(number, alu)).collect::<Result<_, _>>()?,
            literals: group.literals,
            flags: group.instructions().map(|alu| alu.op.flags()).collect(),
            pops: group.pops(),
        })
    }
}

impl Slot {
    fn new(number: usize, alu: &Alu) -> Result<Self, Fault> {
        let mode = alu0::INDEX_MODE.get(alu.words[0]);
        if alu.uses_ar() && mode > index_mode::AR_W {
            return Err(FaultKind::Unsupported("a loop or global index").at(alu.word));
        }
        let (operands, destination) = (alu.operands().collect(), alu.destination());
        Ok(Self { number, alu: *alu, operands, destination, ar_channel: mode as usize % 4 })
    }
}
