//! Many early exits in a row give the right values, at a cost in proportion to their number.

use kiln_emulate::Interpreter;
use shaderkiln::r600::{Chip, Target};
use shaderkiln::{Options, compile, with_ir};

use super::{Row, assert_colours, assert_gives, case_of, fragment, translated};
use crate::Kiln;

/// What surrounds the steps, and how each leaves. After `continue` or `break`, the code that follows still runs.
const FORMS: [(&str, &str); 7] = [
    ("STEPS", "return"),
    ("for (int i = 0; i < trips; i++) { STEPS }", "return"),
    ("for (int i = 0; i < trips; i++) { STEPS }", "continue"),
    ("for (int i = 0; i < trips; i++) { STEPS }", "break"),
    ("for (int j = 0; j < trips; j++) for (int i = 0; i < trips; i++) { STEPS }", "break"),
    ("do { STEPS } while (false);", "break"),
    ("switch (trips) { case 2: STEPS }", "break"),
];

/// Step `n` adds to a variable of its own, and leaves if `stop` is `n`.
fn module((around, exit): (&str, &str), count: usize) -> Vec<u8> {
    let each = |text: &dyn Fn(usize) -> String| String::from_iter((0..count).map(text));
    let steps = each(&|n| format!("g{n} += one; if (stop == {n}) {exit};\n"));
    let (globals, sum) = (each(&|n| format!("float g{n} = 0.0;")), each(&|n| format!("+ g{n} * {}.0", n + 1)));
    let function = format!("void f() {{ {} after = one; }}", around.replace("STEPS", &steps));
    let main = format!("void main() {{ f(); o = vec4(0.0 {sum}, after, g0, 1.0); }}");
    fragment("int stop; int trips; float one;", &format!("{globals} float after = 0.0; {function} {main}"))
}

fn row((around, exit): (&str, &str), count: usize, stop: usize) -> Row {
    let (loops, leaves) = (around.matches("for").count() as u32, stop < count);
    let runs = match exit {
        "return" if leaves => 1,
        "break" if leaves => 1 << loops.saturating_sub(1),
        _ => 1 << loops,
    };
    let sum: usize = (1..=count.min(stop + 1)).sum();
    let after = !(leaves && exit == "return");
    (vec![stop as u32, 2, 1f32.to_bits()], [(sum * runs) as f32, after.into(), runs as f32, 1.0])
}

#[test]
#[ignore = "needs glslang"]
fn each_exit_leaves_with_what_came_before_it() {
    const COUNT: usize = 19;
    for form in FORMS {
        assert_gives(&module(form, COUNT), &Vec::from_iter((0..=COUNT).map(|stop| row(form, COUNT, stop))));
    }
}

#[test]
#[ignore = "needs glslang"]
fn a_value_and_a_selector_outlast_many_returns() {
    let cases = String::from_iter((0..12).map(|n| format!("case {n}: o = vec4(x * {n}.0); return;")));
    let tests = String::from_iter((20..27).map(|n| format!("if (stop == {n}) return; x += x;")));
    let body = format!("o = vec4(0.5); float x = one; {tests} switch (stop + 1) {{ {cases} }} o = vec4(-x);");
    let module = fragment("int stop; float one;", &format!("void main() {{ {body} }}"));
    let wanted = |stop| match stop {
        0..11 => 128.0 * (stop + 1) as f32,
        20..27 => 0.5,
        _ => -128.0,
    };
    assert_gives(&module, &Vec::from_iter((0..28).map(|stop| (vec![stop, 1f32.to_bits()], [wanted(stop); 4]))));
}

/// A module in which `early` follows the first exit, and `late` enough more to close the guard of that.
fn between_exits(early: &str, late: &str) -> Vec<u8> {
    let exit = |n: u32| {
        format!(
            "%c{n} = OpIEqual %bool %stop %n{n}\nOpSelectionMerge %m{n} None
             OpBranchConditional %c{n} %r{n} %m{n}\n%r{n} = OpLabel\nOpReturn\n%m{n} = OpLabel\n"
        )
    };
    let constants = String::from_iter((0..9).map(|n| format!("%n{n} = OpConstant %int {n}\n")));
    let source = format!(
        "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint Fragment %main \"main\" %o
         OpExecutionMode %main OriginUpperLeft\nOpDecorate %o Location 0\nOpDecorate %U Block
         OpMemberDecorate %U 0 Offset 0\nOpDecorate %u DescriptorSet 0\nOpDecorate %u Binding 0
         OpDecorate %image DescriptorSet 0\nOpDecorate %image Binding 1
         %void = OpTypeVoid\n%fn = OpTypeFunction %void\n%bool = OpTypeBool\n%int = OpTypeInt 32 1
         %float = OpTypeFloat 32\n%vec4 = OpTypeVector %float 4\n%U = OpTypeStruct %int
         %to_U = OpTypePointer Uniform %U\n%to_int = OpTypePointer Uniform %int\n%to_out = OpTypePointer Output %vec4
         %to_local = OpTypePointer Function %vec4\n%u = OpVariable %to_U Uniform\n%o = OpVariable %to_out Output
         %row = OpTypeImage %int 2D 0 0 0 2 R32i\n%to_row = OpTypePointer UniformConstant %row\n%ivec2 = OpTypeVector %int 2
         %to_texel = OpTypePointer Image %int\n%image = OpVariable %to_row UniformConstant\n%corner = OpConstantNull %ivec2
         {constants} %zeros = OpConstantNull %vec4\n%two = OpConstant %float 2
         %twos = OpConstantComposite %vec4 %two %two %two %two
         %main = OpFunction %void None %fn\n%start = OpLabel\n%local = OpVariable %to_local Function %twos
         %at = OpAccessChain %to_int %u %n0\n%stop = OpLoad %int %at\nOpStore %o %zeros
         {} {early}\n{}
         {late}\nOpReturn\nOpFunctionEnd\n",
        exit(0),
        String::from_iter((1..9).map(exit)),
    );
    translated("spirv-as", "--target-env vulkan1.0", "shader.spvasm", &source)
}

#[test]
#[ignore = "needs spirv-as"]
fn a_copy_of_a_pointer_outlasts_its_guard() {
    let module =
        between_exits("%alias = OpCopyObject %to_local %local", "%last = OpLoad %vec4 %alias\nOpStore %o %last");
    let mut memory = vec![0; 1 << 20];
    let rows = [(vec![0], [0.0; 4]), (vec![7], [0.0; 4]), (vec![9], [2.0; 4])];
    let outcomes =
        with_ir(&module, &mut memory, &Options::default(), |ir, _| Interpreter::new(ir).run(&case_of(&rows)));
    assert_colours("interpreted", &outcomes.unwrap(), &rows);
}

#[test]
#[ignore = "needs spirv-as"]
fn a_pointer_that_cannot_escape_keeps_its_guard() {
    let texel = "%texel = OpImageTexelPointer %to_texel %image %corner %n0";
    let module = between_exits(texel, "%old = OpAtomicIAdd %int %texel %n1 %n0 %n1");
    Kiln::new().read(&module, &Options::default()).unwrap();
}

#[test]
#[ignore = "needs glslang"]
fn code_and_memory_grow_in_proportion() {
    let mut memory = vec![0; 32 << 20];
    for form in FORMS {
        let [few, many] = [24, 96].map(|count| {
            let target = Target::new(Chip::Cypress);
            let program = compile(&module(form, count), &mut memory, &Options::default(), &target).unwrap();
            (program.code.len(), program.peak_bytes)
        });
        assert!(many.0 < 6 * few.0 && many.1 < 6 * few.1, "{form:?}: {few:?} became {many:?}");
    }
}
