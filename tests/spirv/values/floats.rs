//! Under default settings, floats behave as users know them from other drivers.

use shaderkiln::{Options, Passes};
use spirv::{GlslStd450Op as Glsl, Op};

use super::{assert_gives, floats, fragment, translated};
use crate::module::instructions;
use crate::{Kiln, options};

const NAN: f32 = f32::NAN;

/// A shader whose colour is `parts`, of the uniform `a`.
fn colour(parts: &str) -> Vec<u8> {
    fragment("vec4 a;", &format!("void main() {{ o = vec4({parts}); }}"))
}

/// The same in SPIR-V, for what GLSL cannot say. `body` makes `%0` to `%3` of `%x` and `%y`.
fn assembled(body: &str) -> Vec<u8> {
    let source = format!(
        "OpCapability Shader\n%glsl = OpExtInstImport \"GLSL.std.450\"\nOpMemoryModel Logical GLSL450
         OpEntryPoint Fragment %main \"main\" %o\nOpExecutionMode %main OriginUpperLeft\nOpDecorate %o Location 0
         OpDecorate %U Block\nOpMemberDecorate %U 0 Offset 0\nOpDecorate %u DescriptorSet 0\nOpDecorate %u Binding 0
         %void = OpTypeVoid\n%fn = OpTypeFunction %void\n%bool = OpTypeBool\n%f = OpTypeFloat 32
         %vec4 = OpTypeVector %f 4\n%U = OpTypeStruct %vec4\n%pU = OpTypePointer Uniform %U
         %po = OpTypePointer Output %vec4\n%u = OpVariable %pU Uniform\n%o = OpVariable %po Output
         %zero = OpConstant %f 0\n%half = OpConstant %f 0.5\n%one = OpConstant %f 1
         %main = OpFunction %void None %fn\n%entry = OpLabel\n%block = OpLoad %U %u
         %x = OpCompositeExtract %f %block 0 0\n%y = OpCompositeExtract %f %block 0 1\n{body}
         %colour = OpCompositeConstruct %vec4 %0 %1 %2 %3\nOpStore %o %colour\nOpReturn\nOpFunctionEnd"
    );
    translated("spirv-as", "--target-env vulkan1.0", "shader.spvasm", &source)
}

/// The GLSL.std.450 instructions in what is written for `module`.
fn written_functions(module: &[u8], options: &Options) -> Vec<Glsl> {
    let written = Kiln::new().rewrite(module, options).unwrap();
    let calls = instructions(&written).filter(|(op, _)| *op == Op::ExtInst);
    calls.map(|(_, operands)| Glsl::from_u32(operands[3]).unwrap()).collect()
}

#[test]
#[ignore = "needs glslang"]
fn a_comparison_keeps_its_sense_for_a_nan() {
    let tests = "a.x != a.x, a.x > 0.0 || a.x == 0.0 || a.x < 0.0 ? 0.0 : 1.0, !(a.x >= 0.0),
                 (floatBitsToUint(a.x) & 0x7fffffffu) > 0x7f800000u";
    assert_gives(&colour(tests), &[(floats([NAN]), [1.0; 4]), (floats([1.0]), [0.0; 4])]);
    let choices = "step(a.y, a.x), a.x < a.y ? 0.0 : 1.0, a.x <= 0.0 ? a.y : a.z, length(a.xy) < 2.0 ? 0.0 : 1.0";
    assert_gives(&colour(choices), &[(floats([NAN, 2.0, 3.0]), [1.0, 1.0, 3.0, 1.0])]);
}

#[test]
#[ignore = "needs glslang"]
fn a_guard_catches_the_direction_of_a_zero_vector() {
    let body = "void main() { vec3 v = normalize(a.xyz); if (!(dot(v, v) > 0.0)) v = vec3(0, 0, 1); o = vec4(v, 1); }";
    assert_gives(&fragment("vec4 a;", body), &[(floats([0.0; 4]), [0.0, 0.0, 1.0, 1.0])]);
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn ordered_and_unordered_equality_differ_for_a_nan() {
    let compare = |(at, op)| format!("%c{at} = Op{op} %bool %x %y\n%{at} = OpSelect %f %c{at} %one %zero\n");
    let ops = ["FOrdEqual", "FUnordEqual", "FOrdNotEqual", "FUnordNotEqual"];
    let module = assembled(&String::from_iter(ops.into_iter().enumerate().map(compare)));
    assert_gives(&module, &[(floats([NAN, 1.0]), [0.0, 1.0, 0.0, 1.0]), (floats([2.0, 1.0]), [0.0, 0.0, 1.0, 1.0])]);
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn the_n_limits_give_the_operand_that_is_a_number_and_are_written_again() {
    let limits = assembled(
        "%q = OpFDiv %f %x %y\n%abs = OpExtInst %f %glsl FAbs %q\n%0 = OpExtInst %f %glsl NMax %abs %zero
         %fract = OpExtInst %f %glsl Fract %q\n%1 = OpExtInst %f %glsl NClamp %fract %zero %one
         %min = OpExtInst %f %glsl NMin %q %one\n%2 = OpExtInst %f %glsl NMax %min %zero
         %3 = OpExtInst %f %glsl NClamp %q %zero %one",
    );
    let for_nan = [0.0, 0.0, 1.0, 0.0];
    assert_gives(
        &limits,
        &[(floats([0.0, 0.0]), for_nan), (floats([NAN, 2.0]), for_nan), (floats([1.0, 4.0]), [0.25; 4])],
    );
    let functions = written_functions(&limits, &Options::default());
    assert!([Glsl::NMin, Glsl::NMax, Glsl::NClamp].iter().all(|kept| functions.contains(kept)), "{functions:?}");
    assert!(![Glsl::FMin, Glsl::FMax, Glsl::FClamp].iter().any(|loose| functions.contains(loose)), "{functions:?}");
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn an_n_limit_stays_after_a_clamp_that_may_pass_a_nan_on() {
    for limit in ["NClamp %c %zero %one", "NMin %c %one", "NMax %c %zero"] {
        let module = assembled(&format!(
            "%c = OpExtInst %f %glsl FClamp %x %zero %one\n%0 = OpExtInst %f %glsl {limit}
             %1 = OpCopyObject %f %0\n%2 = OpCopyObject %f %0\n%3 = OpCopyObject %f %0"
        ));
        let last = written_functions(&module, &Options::default()).pop();
        assert!(matches!(last, Some(Glsl::NClamp | Glsl::NMin | Glsl::NMax)), "{limit}: {last:?}");
    }
}

#[test]
#[ignore = "needs glslang"]
fn limits_in_either_order_get_rid_of_a_nan() {
    let limits =
        "max(min(a.x, 0.5), 0.0), max(min(a.x, 1.0), 0.25), clamp(min(a.x, 2.0), 0.0, 1.0), max(abs(a.x), 0.0)";
    assert_gives(&colour(limits), &[(floats([NAN]), [0.5, 1.0, 1.0, 0.0])]);
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn quantising_rounds_overflows_and_flushes_and_is_written_again() {
    let module = assembled(
        "%0 = OpQuantizeToF16 %f %x\n%1 = OpQuantizeToF16 %f %y\n%2 = OpQuantizeToF16 %f %half\n%3 = OpFNegate %f %0",
    );
    let unit = 1.0 / 1024.0;
    let pairs = [
        ([1.0 + unit / 2.0, 1.0 + 1.5 * unit], [1.0, 1.0 + 2.0 * unit]),
        ([65519.0, 65520.0], [65504.0, f32::INFINITY]),
        ([-1e30, 1e-5], [f32::NEG_INFINITY, 0.0]),
    ];
    assert_gives(&module, &pairs.map(|(given, [x, y])| (floats(given), [x, y, 0.5, -x])));
    let written = Kiln::new().rewrite(&module, &Options::default()).unwrap();
    assert_eq!(instructions(&written).filter(|(op, _)| *op == Op::QuantizeToF16).count(), 1, "of a vector");
}

#[test]
#[ignore = "needs glslang"]
fn an_explicit_fma_is_written_as_one() {
    let body = "void main() { precise float p = a.x * a.y; precise float e = fma(a.x, a.y, -p); o = vec4(e, fma(a.xyz, a.yzw, a.zwx)); }";
    let module = fragment("vec4 a;", body);
    assert_gives(&module, &[(floats([1.0, 2.0, 3.0, 4.0]), [0.0, 5.0, 10.0, 13.0])]);
    for is_strict in [false, true] {
        assert_eq!(written_functions(&module, &options(Passes::all(), is_strict)), [Glsl::Fma], "of a vector");
    }
}

#[test]
#[ignore = "needs glslang"]
fn mix_reaches_both_ends() {
    let mixes = "mix(a.x, a.y, a.z), mix(1e20, a.y, a.z), mix(1e20, 0.25, a.z), 2.0 * mix(a.x, a.y, a.z) + a.w";
    let rows = [
        (floats([1e9, 0.25, 1.0, 0.5]), [0.25, 0.25, 0.25, 1.0]),
        (floats([0.25, 1e9, 0.0, 0.5]), [0.25, 1e20, 1e20, 1.0]),
    ];
    assert_gives(&colour(mixes), &rows);
    let from_one = "mix(1.0, a.x, a.z), mix(1.0, a.y, a.z), mix(1.0, 0.1, clamp(a.z, 0.0, 1.0)), mix(a.w, 1.0, a.z)";
    assert_gives(&colour(from_one), &[(floats([1e-9, 0.1, 1.0, 1e9]), [1e-9, 0.1, 0.1, 1.0])]);
    assert_gives(&colour("mix(1.0, a.x, a.z)"), &[(floats([1e-9, 0.0, 1.0]), [1e-9; 4])]);
    // Enough sums that they are regrouped for the R600 family too.
    let body =
        "void main() { o = mix(vec4(1e20, 1e9, -1e12, 3e7), a.yyyy * 2.0, a.z) + a * a.w + a.yzwx * a.x + a.w; }";
    assert_gives(&fragment("vec4 a;", body), &[(floats([0.0, 0.25, 1.0, 0.5]), [1.0, 1.125, 1.5, 1.25])]);
}

#[test]
#[ignore = "needs glslang"]
fn a_whole_quotient_is_exact_where_it_is_rounded() {
    let multiples = [1.0, 2.0, 3.0, 7.0, 100.0, -1.0, -5.0];
    for divisor in [3.0, 7.0, 41.0, 47.0, 255.0, -61.0, 10.25] {
        let rows = |colour: fn(f32) -> [f32; 4]| multiples.map(|n: f32| (floats([n * divisor, divisor]), colour(n)));
        for by in ["a.y".to_owned(), format!("({divisor:?})")] {
            let remainders = format!(
                "mod(a.x, {by}), fract(a.x / {by}), a.x - {by} * floor(a.x / {by}), mod(a.x / {by}, 1.0) + mod(3.0 * a.x, {by})"
            );
            assert_gives(&colour(&remainders), &rows(|_| [0.0; 4]));
            let body = format!(
                "float over(float x) {{ return x / {by}; }}
                 void main() {{ float q = over(a.x); o = vec4(floor(q), ceil(q) + 1e6 * (q - floor(q)), -trunc(-q), int(q)); }}"
            );
            assert_gives(&fragment("vec4 a;", &body), &rows(|n| [n; 4]));
        }
    }
}

#[test]
#[ignore = "needs glslang"]
fn atan_and_pow_are_finite_at_the_origin() {
    let functions = "atan(a.y, a.x), length(a.xy) * cos(3.0 * atan(a.y, a.x)), pow(max(a.x, 0.0), a.y), pow(a.x, a.z)";
    assert_gives(&colour(functions), &[(floats([0.0, 0.0, 2.5]), [0.0, 0.0, 1.0, 0.0])]);
    let constants = "pow(a.x, 0.0), pow(0.0, a.y), atan(0.0, a.x), atan(a.y, 0.0)";
    assert_gives(&colour(constants), &[(floats([0.0, 0.0]), [1.0, 1.0, 0.0, 0.0])]);
}

/// Only the extension allows a derivative of a half float, and no capability tells of it.
#[test]
#[ignore = "needs SPIRV-Tools"]
fn a_derivative_of_a_half_float_keeps_its_extension() {
    const EXTENSION: &str = "SPV_AMD_gpu_shader_half_float";
    let source = format!(
        "OpCapability Shader\nOpCapability Float16\nOpExtension \"{EXTENSION}\"\nOpMemoryModel Logical GLSL450
         OpEntryPoint Fragment %main \"main\" %o %i\nOpExecutionMode %main OriginUpperLeft
         OpDecorate %o Location 0\nOpDecorate %i Location 0\n%void = OpTypeVoid\n%fn = OpTypeFunction %void
         %f = OpTypeFloat 32\n%half = OpTypeFloat 16\n%po = OpTypePointer Output %f\n%pi = OpTypePointer Input %f
         %o = OpVariable %po Output\n%i = OpVariable %pi Input\n%main = OpFunction %void None %fn\n%entry = OpLabel
         %x = OpLoad %f %i\n%narrow = OpFConvert %half %x\n%slope = OpDPdx %half %narrow
         %wide = OpFConvert %f %slope\nOpStore %o %wide\nOpReturn\nOpFunctionEnd"
    );
    let module = translated("spirv-as", "--target-env vulkan1.0", "shader.spvasm", &source);

    let written = Kiln::new().rewrite(&module, &Options::default()).unwrap();

    assert!(instructions(&written).any(|(op, _)| op == Op::DPdx));
    assert!(written.windows(EXTENSION.len()).any(|bytes| bytes == EXTENSION.as_bytes()));
}
