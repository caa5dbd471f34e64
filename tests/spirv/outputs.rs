//! The reader holds outputs in variables, and stores those that some path has written.

use shaderkiln::ir::text::Text;
use shaderkiln::{Options, with_ir};
use spirv::Op;

use crate::module::made;

/// Zero is also what the variable starts with, so the loop seems to change nothing.
#[test]
fn a_zero_that_only_a_loop_writes_is_stored() {
    let module = made(|module| {
        let (value, zero) = (module.compute(Op::Load, module.int, &[module.input]), module.constant(0));
        let ends = module.compute(Op::IEqual, module.bool, &[value, zero]);
        let [header, latch, exit] = [(); 3].map(|()| module.id());
        module.body(Op::Branch, &[header]);
        module.body(Op::Label, &[header]);
        module.body(Op::LoopMerge, &[exit, latch, 0]);
        module.body(Op::BranchConditional, &[ends, exit, latch]);
        module.body(Op::Label, &[latch]);
        module.body(Op::Store, &[module.output, zero]);
        module.body(Op::Branch, &[header]);
        module.body(Op::Label, &[exit]);
    });

    let text = with_ir(&module, &mut vec![0; 1 << 16], &Options::default(), |ir, arena| {
        Ok(Text::new(ir, arena.scratch())?.to_string())
    });

    assert!(text.as_ref().unwrap().contains("store @"), "{text:?}");
}
