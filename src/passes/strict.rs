//! Withholds the fast-math permissions that stored or built IR brings with it. The SPIR-V reader gives none itself.

use crate::ir::{Ir, Traits, Value};

pub(super) fn run(ir: &mut Ir) {
    let mut value = ir.next(Value::ENTRY);
    while value.is_some() {
        if ir[value].op().is(Traits::FLOAT) {
            ir[value].flags = 0;
        }
        value = ir.next(value);
    }
}
