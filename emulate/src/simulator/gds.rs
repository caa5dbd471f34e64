//! GDS clauses.

use std::array::from_fn;

use shaderkiln::internal::decode::Gds;
use shaderkiln::internal::isa::{COUNTER_BYTES, LdsOp, swizzle};
use shaderkiln::r600::Generation;

use super::memory::lds_update;
use super::wave::{Mask, Shared, Wave, lanes_of};
use super::{Cause, Fault, FaultKind, Value};

impl Wave<'_> {
    pub(super) fn run_gds_clause(&mut self, clause: &[Gds], lanes: Mask, shared: &mut Shared<'_>) -> Result<(), Fault> {
        let mut written = Vec::new();
        for gds in clause {
            if gds.is_relative() {
                return Err(FaultKind::Unsupported("a loop-relative GDS access").at(gds.word));
            }
            let selects = gds.destination_selects();
            let channels = (0..4).filter(|&chan| u32::from(selects[chan]) != swizzle::MASKED);
            for lane in lanes_of(lanes) {
                let operands = from_fn(|source| match gds.source_selects()[source] {
                    chan if written.contains(&(gds.source(), chan.into())) => Cause::FetchClause.poison(),
                    chan @ 0..4 => self.lanes[lane].gpr(gds.source())[usize::from(chan)],
                    select => Cause::Masked.unless((u32::from(select) == swizzle::ZERO).then_some(0)),
                });
                let result = match gds.op {
                    Some(op) => self.access_counter(gds, op, operands, shared),
                    None => shared.write_factor(operands[0], operands[1]).map(|()| Cause::NoResult.poison()),
                };
                let result = result.map_err(|kind| kind.at(gds.word))?;
                if let Some(register) = self.lanes[lane].gpr_mut(gds.destination()) {
                    channels.clone().for_each(|chan| register[chan] = result);
                }
            }
            written.extend(channels.map(|chan| (gds.destination(), chan)));
        }
        Ok(())
    }

    /// Gives the old value.
    fn access_counter(
        &self,
        gds: &Gds,
        op: LdsOp,
        [address, b, c]: [Value; 3],
        shared: &mut Shared<'_>,
    ) -> Result<Value, FaultKind> {
        let address = address.map_err(FaultKind::PoisonedAddress)?;
        let number = if self.registers.chip.generation() == Generation::Cayman {
            address.is_multiple_of(COUNTER_BYTES).then_some(address / COUNTER_BYTES)
        } else {
            Some(self.indexed(gds.uav(), gds.index_mode()).map_err(FaultKind::PoisonedAddress)?)
                .filter(|_| address == 0)
        };
        let counter = number.and_then(|number| shared.machine.counters.get_mut(&number));
        let counter = counter.ok_or(FaultKind::UnloadedCounter)?;
        let operand = |value: Value| value.map_err(FaultKind::PoisonedStore);
        let new = match op {
            LdsOp::ReadRet => *counter,
            LdsOp::XchgRet => operand(b)?,
            _ => {
                let update = lds_update(op).ok_or(FaultKind::Unsupported(op.name()))?;
                update(*counter, operand(b)?, if op.sources() == 3 { operand(c)? } else { 0 })
            }
        };
        let old = std::mem::replace(counter, new);
        Ok(Cause::NoResult.unless(op.returns().then_some(old)))
    }
}
