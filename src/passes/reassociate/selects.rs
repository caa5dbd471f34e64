//! Selects, as if-conversion leaves them: one in each component of a vector, for each level of nesting.

use super::Regrouper;
use crate::bounded::Bounded;
use crate::error::Result;
use crate::ir::views::Select;
use crate::ir::{Op, Value};

impl Regrouper<'_, '_, '_> {
    fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Result<Value> {
        let select = self.builder.select(condition, if_true, if_false);
        self.timed(select)
    }

    pub(super) fn regroup_select(&mut self, root: Value) -> Result<Option<Value>> {
        let Select { condition, if_true: yes, if_false: no } = self.builder.ir[root].select();
        // Conditions cost an operation to combine, which pays only if other components share it.
        let inner = |arm: Value| {
            let [test, if_true, if_false] = self.builder.ir[arm].triple();
            let is_shared = || self.usage[test].uses > 1 && self.usage[condition].uses > 1;
            (self.is_private(arm, Op::Select) && is_shared()).then_some((test, [if_true, if_false]))
        };
        let (joined, [if_true, if_false]) = match (inner(yes), inner(no)) {
            (Some((first, arms)), Some((second, others))) if arms == others => {
                (self.select(condition, first, second)?, arms)
            }
            (Some((test, arms)), _) if arms[1] == no => (self.binary(Op::And, condition, test)?, arms),
            (_, Some((test, arms))) if arms[0] == yes => (self.binary(Op::Or, condition, test)?, arms),
            _ => return self.factor_select(condition, [yes, no]),
        };
        self.select(joined, if_true, if_false).map(Some)
    }

    /// `c ? a * k : b * k` is `(c ? a : b) * k`, and `c ? x * k : x` is `x * (c ? k : 1)`. Likewise for sums.
    fn factor_select(&mut self, condition: Value, arms: [Value; 2]) -> Result<Option<Value>> {
        let operation = |arm: Value| {
            let record = self.builder.ir[arm];
            let is_apart = matches!(record.op(), Op::FAdd | Op::FMul) && self.is_private(arm, record.op());
            // A product inside a sum costs nothing where it is.
            let is_fused = record.op() == Op::FAdd && record.pair().iter().any(|&term| self.is_private(term, Op::FMul));
            (is_apart && !is_fused).then_some(record)
        };
        let records = arms.map(operation);
        let Some(first) = records[0].or(records[1]) else { return Ok(None) };
        // What is left of an arm without `common`; nothing, if it is `common` itself.
        let rest = |side: usize, common: Value| match records[Bounded(side)].map(|record| (record.op(), record.pair()))
        {
            _ if arms[Bounded(side)] == common => Some(None),
            Some((op, [a, b])) if op == first.op() && (a == common || b == common) => {
                Some(Some(if a == common { b } else { a }))
            }
            _ => None,
        };
        let mut splits =
            first.pair().into_iter().filter_map(|common| Some((common, [rest(0, common)?, rest(1, common)?])));
        let pays = |(_, rests): &(Value, [Option<Value>; 2])| match *rests {
            [Some(only), None] | [None, Some(only)] => self.is_shared(only) && self.usage[condition].uses > 1,
            _ => true,
        };
        let Some((common, rests)) = splits.find(pays) else { return Ok(None) };
        self.builder.math = records.iter().flatten().fold(first.math(), |math, record| math & record.math());
        let identity = self.builder.float(first.ty(), if first.op() == Op::FMul { 1.0 } else { 0.0 });
        let identity = self.timed(identity)?;
        let chosen = self.select(condition, rests[0].unwrap_or(identity), rests[1].unwrap_or(identity))?;
        self.binary(first.op(), common, chosen).map(Some)
    }
}
