//! Specialisation constants wait for the pipeline.

use kiln_emulate::{Outcome, simulate};
use shaderkiln::r600::{Chip, Target};
use shaderkiln::{ErrorKind, Options, Passes, Specialization, compile};

use super::{assembled, binary_ir, compiled, own_folder, run, summary};
use crate::module::{bytes, instructions, starts, words};
use crate::{FAST_MATH_TOLERANCE, Kiln, options};

const CHANGED: [Specialization; 5] = [
    Specialization { id: 0, bits: 5 },
    Specialization { id: 1, bits: 11 },
    Specialization { id: 2, bits: 0 },
    Specialization { id: 3, bits: 2.5f32.to_bits() as u64 },
    Specialization { id: 4, bits: 3 },
];

fn given(specializations: &[Specialization]) -> Options<'_> {
    let mut options: Options = options(Passes::all(), false);
    options.specializations = specializations;
    options
}

#[test]
#[ignore = "needs glslang"]
fn each_can_be_changed_afterwards_in_spirv_and_in_ir() {
    let (source, mut kiln) = (compiled("specialised.comp"), Kiln::new());
    let (written, case) = (kiln.rewrite(&source, &Options::default()).unwrap(), kiln.random_case(&source, 0).unwrap());
    let usual = run(&source, &given(&[]), 1, &case);
    for changed in CHANGED.chunks(1).chain([&CHANGED[..]]) {
        let wanted = run(&source, &given(changed), 1, &case);
        assert!(
            changed[0].id == 2 || Outcome::all_admit(&wanted, &usual, FAST_MATH_TOLERANCE).is_err(),
            "{changed:?} does nothing"
        );
        for shader in [&written, &binary_ir(&source)] {
            Outcome::all_admit(&wanted, &run(shader, &given(changed), 1, &case), FAST_MATH_TOLERANCE).unwrap();
            let program = compile(shader, &mut kiln.arena, &given(changed), &Target::new(Chip::Cypress)).unwrap();
            Outcome::all_admit(&wanted, &simulate(&program, &case).unwrap(), FAST_MATH_TOLERANCE).unwrap();
        }
    }
}

#[test]
#[ignore = "needs glslang"]
fn one_that_is_given_a_value_leaves_and_the_others_stay() {
    let ids = |options: &Options| {
        let written = Kiln::new().rewrite(&compiled("specialised.comp"), options).unwrap();
        let lines = summary(&written).into_iter();
        Vec::from_iter(lines.filter_map(|line| line.strip_prefix("SpecId ")?.split(' ').next()?.parse::<u32>().ok()))
    };
    let mut some = Options::default();
    some.specializations = &CHANGED[..3];
    assert_eq!(ids(&some), [3, 4, 9]);
    assert_eq!(ids(&given(&[])), [0u32; 0]);
}

fn fragment(declarations: &str, colour: &str) -> Vec<u8> {
    let folder = own_folder();
    let source =
        format!("#version 450\nlayout(location = 0) out vec4 o;\n{declarations}\nvoid main() {{ o = {colour}; }}");
    folder.save("source.frag", source.as_bytes());
    folder.compile(&folder.0.join("source.frag"), "-V").unwrap()
}

#[test]
#[ignore = "needs glslang"]
fn one_that_sizes_an_array_is_named() {
    let module = fragment(
        "layout(constant_id = 3) const float SCALE = 2; layout(constant_id = 7) const int LIGHTS = 4;
         layout(binding = 0) uniform U { vec4 lights[LIGHTS + 1]; };",
        "lights[LIGHTS] * SCALE",
    );
    let (mut kiln, mut options) = (Kiln::new(), Options::default());
    let error = kiln.rewrite(&module, &options).unwrap_err();
    assert!(
        error.kind() == ErrorKind::Unsupported && error.to_string().contains("specialisation constant 7"),
        "{error}"
    );
    kiln.compare_simulated(&module, &binary_ir(&module), &options).unwrap();
    options.specializations = &[Specialization { id: 7, bits: 6 }];
    let written = kiln.rewrite(&module, &options).unwrap();
    assert!(summary(&written).iter().any(|line| line.starts_with("SpecId 3")));
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn a_texel_offset_stays_a_constant() {
    let module = fragment(
        "layout(constant_id = 0) const int STEP = 1; layout(binding = 0) uniform sampler2D s; const ivec2 BY = ivec2(STEP, 2);",
        "textureOffset(s, vec2(0.4), BY)",
    );
    let written = Kiln::new().rewrite(&module, &Options::default()).unwrap();
    own_folder().validate(&written).unwrap();
    assert_eq!(summary(&written), summary(&module));
    assert!(summary(&written).iter().any(|line| line.contains("CONST_OFFSET")));
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn a_gathers_component_may_wait_too() {
    let source = fragment(
        "layout(constant_id = 4) const int COMPONENT = 1; layout(binding = 0) uniform sampler2D s;",
        "textureGather(s, vec2(0.4), 2)",
    );
    // GLSL cannot say it.
    let mut module = words(&source);
    let start_of = |op: spirv::Op| starts(&module).into_iter().find(|&at| module[at] & 0xFFFF == op as u32).unwrap();
    let (gather, constant) = (start_of(spirv::Op::ImageGather), start_of(spirv::Op::SpecConstant));
    module[gather + 5] = module[constant + 2];
    let mut kiln = Kiln::new();
    let written = kiln.rewrite(&bytes(&module), &Options::default()).unwrap();
    own_folder().validate(&written).unwrap();
    kiln.compare(&source, &written, &given(&[Specialization { id: 4, bits: 2 }]), 0.0).unwrap();
    assert!(kiln.compare(&source, &written, &given(&[]), 0.0).is_err());
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn a_workgroup_keeps_the_newer_spelling_of_its_size() {
    let module = assembled(
        "1.6",
        "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %main \"main\"
         OpExecutionModeId %main LocalSizeId %two %height %two\nOpDecorate %height SpecId 0
         %void = OpTypeVoid\n%fn = OpTypeFunction %void\n%int = OpTypeInt 32 1
         %two = OpConstant %int 2\n%height = OpSpecConstant %int 3
         %main = OpFunction %void None %fn\n%entry = OpLabel\nOpReturn\nOpFunctionEnd",
    );
    let written = Kiln::new().rewrite(&module, &Options::default()).unwrap();
    own_folder().validate(&written).unwrap();
    assert!(instructions(&written).any(|(op, _)| op == spirv::Op::ExecutionModeId));
    let size = shaderkiln::with_ir(&written, &mut Kiln::new().arena, &given(&CHANGED[..1]), |ir, _| {
        Ok(ir.header().workgroup_size)
    });
    assert_eq!(size.unwrap(), [2, 5, 2]);
}
