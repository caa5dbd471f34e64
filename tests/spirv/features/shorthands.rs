//! Instructions from extensions that abbreviate core ones.

use shaderkiln::Options;

use super::{assembled, buffers_after};

/// `instruction` gives an integer from the three words `%a`, `%b` and `%c`. Each row has those, and then the result.
#[track_caller]
fn assert_gives(instruction: &str, rows: &[[i32; 4]]) {
    let source = format!(
        "OpCapability Shader\nOpCapability DotProduct\nOpCapability DotProductInput4x8BitPacked\nOpCapability DotProductInputAll
         OpCapability ExpectAssumeKHR\nOpExtension \"SPV_KHR_expect_assume\"\nOpExtension \"SPV_KHR_integer_dot_product\"
         OpExtension \"SPV_AMD_shader_trinary_minmax\"\n%amd = OpExtInstImport \"SPV_AMD_shader_trinary_minmax\"
         OpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %main \"main\" %data\nOpExecutionMode %main LocalSize 1 1 1
         OpDecorate %Data Block\nOpMemberDecorate %Data 0 Offset 0\nOpDecorate %data DescriptorSet 0\nOpDecorate %data Binding 0
         %void = OpTypeVoid\n%fn = OpTypeFunction %void\n%int = OpTypeInt 32 0\n%three = OpTypeVector %int 3
         %bool = OpTypeBool\n%true = OpConstantTrue %bool\n%zero = OpConstant %int 0
         %Data = OpTypeStruct %three\n%pData = OpTypePointer StorageBuffer %Data\n%data = OpVariable %pData StorageBuffer
         %p = OpTypePointer StorageBuffer %int\n%p3 = OpTypePointer StorageBuffer %three
         %main = OpFunction %void None %fn\n%entry = OpLabel\n%whole = OpAccessChain %p3 %data %zero\n%abc = OpLoad %three %whole
         %a = OpCompositeExtract %int %abc 0\n%b = OpCompositeExtract %int %abc 1\n%c = OpCompositeExtract %int %abc 2
         %result = {instruction}\n%first = OpAccessChain %p %data %zero %zero\nOpStore %first %result\nOpReturn\nOpFunctionEnd"
    );
    let module = assembled("1.4", &source);
    for row in rows {
        let [a, b, c, wanted] = row.map(|word| word as u32);
        for got in buffers_after(&module, &Options::default(), &[&[a, b, c]]) {
            assert_eq!(got[0][0], wanted, "{row:?}");
        }
    }
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn integer_dot_products_extend_by_their_signs_and_saturate() {
    let packed =
        |op: &str, operands: &str, rows| assert_gives(&format!("{op} %int {operands} PackedVectorFormat4x8Bit"), rows);
    // The bytes are 3, 255 or -1, 2 and 1; and 254 or -2, 5, 6 and 7.
    let (a, b) = (0x0102_FF03, 0x0706_05FE);
    let (signed, unsigned, mixed) = (-6 - 5 + 19, 762 + 1275 + 19, 762 - 5 + 19);
    let plain = [signed, unsigned, mixed].map(|wanted| [[a, b, 0, wanted]]);
    ["OpSDot", "OpUDot", "OpSUDot"].into_iter().zip(&plain).for_each(|(op, rows)| packed(op, "%a %b", &rows[..]));
    let rows = [[a, b, -10, signed - 10], [a, b, i32::MAX - 1, i32::MAX], [0xFF, 1, i32::MIN, i32::MIN]];
    packed("OpSDotAccSat", "%a %b %c", &rows);
    let rows = [[a, b, i32::MAX, i32::MAX.wrapping_add(unsigned)], [a, b, -2, -1]];
    packed("OpUDotAccSat", "%a %b %c", &rows);
    assert_gives("OpSDot %int %abc %abc", &[[2, -3, 4, 29]]);
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn the_least_the_greatest_and_the_middle_of_three() {
    let of = |name: &str, wanted| {
        let rows = [[-1, 2, 3], [3, -1, 2], [2, 3, -1]].map(|[a, b, c]| [a, b, c, wanted]);
        assert_gives(&format!("OpExtInst %int %amd {name}3AMD %a %b %c"), &rows);
    };
    for (name, wanted) in [("UMin", 2), ("SMin", -1), ("UMax", -1), ("SMax", 3), ("UMid", 3), ("SMid", 2)] {
        of(name, wanted);
    }
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn hints_change_nothing() {
    assert_gives("OpExpectKHR %int %b %zero\nOpAssumeTrueKHR %true", &[[1, 2, 3, 2]]);
}

/// Debian's assembler is older than these instructions.
#[test]
fn a_replicated_composite_has_its_operand_in_every_part() {
    use ::spirv::Op;
    let module = crate::module::made(|module| {
        let (vector, input) =
            (module.ty(Op::TypeVector, &[module.int, 3]), module.compute(Op::Load, module.int, &[module.input]));
        let (array, seven) = (module.array(vector, 5), module.constant(7));
        let sevens = module.global(Op::ConstantCompositeReplicateEXT, vector, &[seven]);
        let inputs = module.compute(Op::CompositeConstructReplicateEXT, vector, &[input]);
        let sums = module.compute(Op::IAdd, vector, &[inputs, sevens]);
        let all = module.compute(Op::CompositeConstructReplicateEXT, array, &[sums]);
        let last = module.compute(Op::CompositeExtract, module.int, &[all, 4, 2]);
        module.body(Op::Store, &[module.output, last]);
    });
    let text = super::text_ir(&module);
    let stored = text.lines().find_map(|line| line.strip_suffix(" = add %1, 7")).unwrap().trim();
    assert!(text.lines().any(|line| line.contains("store") && line.contains(stored)), "{text}");
}
