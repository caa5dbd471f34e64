//! Pointers that are chosen, stepped, stored and compared at run time.

use shaderkiln::{ErrorKind, Options, Passes};

use super::{assembled, buffers_after};
use crate::{Kiln, options};

/// A shader with two buffers of integers, `%a` and `%b`, whose first words are `%a0` and `%b0`. It can call `%larger`.
fn shader(body: &str) -> Vec<u8> {
    let source = format!(
        "OpCapability Shader\nOpCapability VariablePointers\nOpMemoryModel Logical GLSL450
         OpEntryPoint GLCompute %main \"main\" %a %b\nOpExecutionMode %main LocalSize 1 1 1
         OpDecorate %Data Block\nOpMemberDecorate %Data 0 Offset 0\nOpDecorate %words ArrayStride 4\nOpDecorate %p ArrayStride 4
         OpDecorate %a DescriptorSet 0\nOpDecorate %a Binding 0\nOpDecorate %b DescriptorSet 0\nOpDecorate %b Binding 1
         %void = OpTypeVoid\n%fn = OpTypeFunction %void\n%bool = OpTypeBool\n%int = OpTypeInt 32 1
         %words = OpTypeRuntimeArray %int\n%Data = OpTypeStruct %words\n%pData = OpTypePointer StorageBuffer %Data
         %p = OpTypePointer StorageBuffer %int\n%pp = OpTypePointer Function %p\n%choice = OpTypeFunction %p %p %p
         %a = OpVariable %pData StorageBuffer\n%b = OpVariable %pData StorageBuffer\n%null = OpConstantNull %p
         %zero = OpConstant %int 0\n%one = OpConstant %int 1\n%three = OpConstant %int 3\n%back = OpConstant %int -1
         %main = OpFunction %void None %fn\n%entry = OpLabel\n%kept = OpVariable %pp Function
         %a0 = OpAccessChain %p %a %zero %zero\n%b0 = OpAccessChain %p %b %zero %zero\n%a3 = OpAccessChain %p %a %zero %three
         {body}\nOpReturn\nOpFunctionEnd
         %larger = OpFunction %p None %choice\n%x = OpFunctionParameter %p\n%y = OpFunctionParameter %p\n%start = OpLabel
         %at_x = OpLoad %int %x\n%at_y = OpLoad %int %y\n%is_x = OpSGreaterThan %bool %at_x %at_y
         %either = OpSelect %p %is_x %x %y\nOpReturnValue %either\nOpFunctionEnd"
    );
    assembled("1.4", &source)
}

/// Each row has the two buffers before, and after.
#[track_caller]
fn assert_gives(body: &str, rows: &[[[[u32; 4]; 2]; 2]]) {
    let module = shader(body);
    for options in [Options::default(), options(Passes::empty(), false)] {
        for [[a, b], wanted] in rows {
            for got in buffers_after(&module, &options, &[a, b]) {
                assert_eq!(got, wanted);
            }
        }
    }
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn one_is_chosen_returned_kept_and_stepped() {
    let body = "%chosen = OpFunctionCall %p %larger %a0 %b0\nOpStore %kept %chosen\n%again = OpLoad %p %kept
                %count = OpLoad %int %again\n%far = OpPtrAccessChain %p %again %count\n%old = OpAtomicIAdd %int %far %one %zero %three
                OpStore %again %old";
    assert_gives(
        body,
        &[
            [[[2, 5, 6, 7], [1, 8, 9, 10]], [[6, 5, 9, 7], [1, 8, 9, 10]]],
            [[[2, 5, 6, 7], [3, 8, 9, 10]], [[2, 5, 6, 7], [10, 8, 9, 13]]],
        ],
    );
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn a_copy_may_have_one_at_either_end_or_at_both() {
    let body = "%chosen = OpFunctionCall %p %larger %a0 %b0\nOpCopyMemory %a3 %chosen\n%b3 = OpAccessChain %p %b %zero %three
                %other = OpFunctionCall %p %larger %a3 %b3\n%next = OpPtrAccessChain %p %chosen %one\nOpCopyMemory %next %other";
    assert_gives(
        body,
        &[
            [[[2, 5, 6, 7], [1, 8, 9, 10]], [[2, 10, 6, 2], [1, 8, 9, 10]]],
            [[[2, 5, 6, 7], [3, 8, 9, 1]], [[2, 5, 6, 3], [3, 3, 9, 1]]],
        ],
    );
}

/// Walks down from `%a3` to `%a0`, and stores at each word how far it is from there. `next` gives `%next`.
fn walk(next: &str) -> String {
    format!(
        "OpBranch %head\n%head = OpLabel\n%at = OpPhi %p %a3 %entry %next %trip\n%goes_on = OpPtrNotEqual %bool %at %a0
         OpLoopMerge %done %trip None\nOpBranchConditional %goes_on %trip %done
         %trip = OpLabel\n%distance = OpPtrDiff %int %at %a0\nOpStore %at %distance\n{next}\nOpBranch %head
         %done = OpLabel\n%is_null = OpPtrEqual %bool %at %null\n%flag = OpSelect %int %is_null %one %three\nOpStore %b0 %flag"
    )
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn one_walks_backwards_in_a_loop() {
    assert_gives(&walk("%next = OpPtrAccessChain %p %at %back"), &[[[[9; 4]; 2], [[9, 1, 2, 3], [3, 9, 9, 9]]]]);
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn one_that_a_loop_takes_to_a_new_place_is_refused() {
    let module = shader(&walk("%next = OpAccessChain %p %b %zero %one"));
    let error = Kiln::new().read(&module, &Options::default()).unwrap_err();
    assert!(error.kind() == ErrorKind::Unsupported && error.to_string().contains("variable pointer"), "{error}");
}
