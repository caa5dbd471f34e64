//! Each float control stops the folds that would break it.

use kiln_emulate::Case;
use serde_json::json;
use shaderkiln::r600::{Chip, Target};
use shaderkiln::{Options, compile};
use spirv::Op;

use super::{assembled, binary_ir, own_folder, run};
use crate::Kiln;
use crate::module::instructions;

const DENORMAL: u32 = 0x10;

/// A shader under `mode` in which `body` makes `%result` of `%x`.
fn controlled(mode: &str, body: &str) -> Vec<u8> {
    let (capability, mode) = match mode {
        "" => Default::default(),
        _ => (format!("OpCapability {mode}"), format!("OpExecutionMode %main {mode} 32")),
    };
    let source = format!(
        "OpCapability Shader\n{capability}\nOpMemoryModel Logical GLSL450
         OpEntryPoint GLCompute %main \"main\" %data\nOpExecutionMode %main LocalSize 1 1 1\n{mode}
         OpDecorate %Data Block\nOpMemberDecorate %Data 0 Offset 0\nOpDecorate %data DescriptorSet 0\nOpDecorate %data Binding 0
         %void = OpTypeVoid\n%fn = OpTypeFunction %void\n%f = OpTypeFloat 32\n%int = OpTypeInt 32 0\n%Data = OpTypeStruct %f
         %pData = OpTypePointer StorageBuffer %Data\n%pf = OpTypePointer StorageBuffer %f\n%data = OpVariable %pData StorageBuffer
         %first = OpConstant %int 0\n%zero = OpConstant %f 0\n%one = OpConstant %f 1\n%nearly_a_place = OpConstant %f 0x1.8p-24
         %main = OpFunction %void None %fn\n%entry = OpLabel\n%at = OpAccessChain %pf %data %first\n%x = OpLoad %f %at\n{body}
         OpStore %at %result\nOpReturn\nOpFunctionEnd"
    );
    assembled("1.4", &source)
}

/// The result of what is written for the shader, and whether that still has `op`.
fn outcome(mode: &str, body: &str, x: u32, op: Op) -> (u32, bool) {
    let written = Kiln::new().rewrite(&controlled(mode, body), &Options::default()).unwrap();
    own_folder().validate(&written).unwrap();
    let case: Case =
        serde_json::from_value(json!({"invocations": [{"buffers": [{"set": 0, "binding": 0, "words": [x]}]}]}))
            .unwrap();
    (
        run(&written, &Options::default(), 1, &case)[0].buffers[0].words[0].bits,
        instructions(&written).any(|(known, _)| known == op),
    )
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn a_fold_is_made_without_a_mode_and_not_under_it() {
    let (minus_zero, one, infinity) = ((-0f32).to_bits(), 1f32.to_bits(), f32::INFINITY.to_bits());
    for (mode, body, op, x, folded, kept) in [
        ("SignedZeroInfNanPreserve", "%result = OpFAdd %f %x %zero", Op::FAdd, minus_zero, minus_zero, 0),
        ("SignedZeroInfNanPreserve", "%result = OpFMul %f %x %zero", Op::FMul, infinity, 0, f32::NAN.to_bits()),
        ("SignedZeroInfNanPreserve", "%result = OpFSub %f %x %x", Op::FSub, infinity, 0, f32::NAN.to_bits()),
        ("DenormFlushToZero", "%result = OpFMul %f %x %one", Op::FMul, DENORMAL, DENORMAL, 0),
        ("DenormFlushToZero", "%y = OpFNegate %f %x\n%result = OpFNegate %f %y", Op::FNegate, DENORMAL, DENORMAL, 0),
        ("RoundingModeRTZ", "%result = OpFAdd %f %one %nearly_a_place", Op::FAdd, 0, one + 1, one),
    ] {
        assert_eq!(outcome("", body, x, op), (folded, false), "{body}");
        assert_eq!(outcome(mode, body, x, op), (kept, true), "{mode}: {body}");
    }
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn denormals_are_preserved_on_request() {
    let doubled = |mode| outcome(mode, "%result = OpFAdd %f %x %x", DENORMAL, Op::FAdd).0;
    assert_eq!([doubled(""), doubled("DenormPreserve")], [0, 2 * DENORMAL]);
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn the_r600_family_takes_the_modes_that_it_meets() {
    for (mode, is_met) in [
        ("SignedZeroInfNanPreserve", true),
        ("DenormFlushToZero", true),
        ("RoundingModeRTE", true),
        ("DenormPreserve", false),
        ("RoundingModeRTZ", false),
    ] {
        let module = controlled(mode, "%result = OpFMul %f %x %x");
        for shader in [&module, &binary_ir(&module)] {
            let error = compile(shader, &mut Kiln::new().arena, &Options::default(), &Target::new(Chip::Cypress)).err();
            assert_eq!(error.map(|error| error.to_string().contains(mode)), (!is_met).then_some(true), "{mode}");
        }
    }
}
