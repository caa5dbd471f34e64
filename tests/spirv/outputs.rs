//! The reader holds outputs in variables, and stores those that some path has written.

use kiln_emulate::{Case, Interpreter};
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

/// Each invocation stores the initialiser, which must not undo what another has stored since.
#[test]
#[ignore = "needs SPIRV-Tools"]
fn a_patch_is_initialised_before_any_invocation_goes_on() {
    let source = "OpCapability Tessellation\nOpMemoryModel Logical GLSL450
        OpEntryPoint TessellationControl %main \"main\" %out %id\nOpExecutionMode %main OutputVertices 2
        OpDecorate %out Location 0\nOpDecorate %id BuiltIn InvocationId
        %void = OpTypeVoid\n%function = OpTypeFunction %void\n%int = OpTypeInt 32 1
        %two = OpConstant %int 2\n%pair = OpTypeArray %int %two\n%zeros = OpConstantNull %pair
        %to_pair = OpTypePointer Output %pair\n%to_int = OpTypePointer Output %int\n%from_int = OpTypePointer Input %int
        %out = OpVariable %to_pair Output %zeros\n%id = OpVariable %from_int Input
        %main = OpFunction %void None %function\n%entry = OpLabel
        %own = OpLoad %int %id\n%mine = OpAccessChain %to_int %out %own\nOpStore %mine %two\nOpReturn\nOpFunctionEnd";
    let folder = crate::tools::Folder::new("initialised-patch");
    let module = folder.convert("spirv-as", "--target-env spv1.0", source.as_bytes()).unwrap();

    let outcomes = with_ir(&module, &mut vec![0; 1 << 16], &Options::default(), |ir, _| {
        Interpreter::new(ir).run(&Case::random(ir, 1, 1))
    });

    assert_eq!(outcomes.unwrap()[0].outputs.iter().map(|output| output.words[0].bits).collect::<Vec<_>>(), [2, 2]);
}
