//! Scalar IR is written as the vector instructions, matrix products and functions that it spells out.

use std::fmt::Write;

use kiln_emulate::{Outcome, Random};
use shaderkiln::{Options, Passes};
use spirv::{Decoration, GlslStd450Op as Glsl, Op};

use crate::module::instructions;
use crate::tools::Folder;
use crate::{FAST_MATH_TOLERANCE, FLOAT_ARITHMETIC, Kiln, options};

const DECLARATIONS: &str = "#version 450
    struct Columns { vec4 x, y, z, w; };
    layout(binding = 0) uniform U { mat4 m, n; layout(row_major) mat4 r; Columns list; vec4 u; int count; };
    layout(binding = 3) buffer B { mat4 stored; layout(row_major) mat4 rows; layout(row_major) mat4x3 narrow; };
    layout(binding = 4) buffer Tables { vec4 tables[2][32]; };
    layout(binding = 1) uniform texture2D image; layout(binding = 2) uniform sampler filtering;
    layout(location = 0) in vec4 a; layout(location = 1) in vec4 b; layout(location = 2) in vec3 p;
    layout(location = 3) in vec3 q; layout(location = 4) in float s; layout(location = 0) out vec4 o;";

/// What is written for a shader with this body. It is valid, and gives the source's values, as does the strict one.
fn written(stage: &str, body: &str) -> Vec<u8> {
    let (mut kiln, name) = (Kiln::new(), format!("shader.{stage}"));
    let folder = Folder::new(&std::thread::current().name().unwrap().replace("::", "-"));
    folder.save(&name, format!("{DECLARATIONS}\nvoid main() {{ {body} }}\n").as_bytes());
    let module = folder.compile(&folder.0.join(name), "-V").unwrap();
    let [_, fast] = [(true, 0.0), (false, FAST_MATH_TOLERANCE)].map(|(is_strict, tolerance)| {
        let written = kiln.rewrite(&module, &options(Passes::all(), is_strict)).unwrap();
        let compared = kiln.compare(&module, &written, &options(Passes::empty(), true), tolerance);
        compared.and_then(|()| folder.validate(&written)).unwrap_or_else(|error| panic!("{body}: {error}"));
        written
    });
    fast
}

/// The names of the function's instructions, but for those that every shader has.
fn names(module: &[u8]) -> String {
    use Op::{AccessChain, Branch, Function, FunctionEnd, Label, Load, Return, Store};
    let body = instructions(module).skip_while(|(op, _)| *op != Function);
    let name = |(op, words): (Op, Vec<u32>)| match op {
        AccessChain | Branch | Function | FunctionEnd | Label | Load | Return | Store => None,
        Op::ExtInst => Some(format!("{:?}", Glsl::from_u32(words[3]).unwrap())),
        _ => Some(format!("{op:?}").replace("Composite", "").replace("VectorShuffle", "Shuffle")),
    };
    Vec::from_iter(body.filter_map(name)).join(" ")
}

#[track_caller]
fn assert_forms(stage: &str, rows: &[(&str, &str)]) {
    let got = rows.iter().map(|&(body, wanted)| (body, wanted, names(&written(stage, body))));
    let misses = got.filter(|(_, wanted, got)| got != wanted).map(|(body, _, got)| format!("{body}\n    {got}"));
    let misses = Vec::from_iter(misses);
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

fn count(module: &[u8], wanted: Op) -> usize {
    instructions(module).filter(|(op, _)| *op == wanted).count()
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn arithmetic_is_written_on_vectors() {
    let rows = [
        ("o = a * b + a / b - abs(a);", "FMul FDiv FAdd FAbs FSub"),
        ("o = a * s;", "VectorTimesScalar"),
        ("o = a + vec4(1, 2, 3, 4);", "FAdd"),
        ("o = (a - b) * (b - a);", "FSub FSub FMul"),
        (
            "o = vec4(ivec4(a * 9.0) ^ ivec4(b * 7.0));",
            "VectorTimesScalar ConvertFToS VectorTimesScalar ConvertFToS BitwiseXor ConvertSToF",
        ),
        ("o = mix(a, b, lessThan(a, u));", "FOrdLessThan Select"),
        ("o = dFdx(a);", "DPdx"),
        ("o = vec4(dot(a * b, u));", "FMul Dot Construct"),
        // Each component in turn, as a compiler for a scalar language writes it.
        ("o = vec4(a.x * b.x + a.x, a.y * b.y + a.y, a.z * b.z + a.z, b.w * a.w + a.w);", "FMul FAdd"),
        ("o = all(lessThan(a, b)) ? a : u;", "FOrdLessThan All Construct Select"),
        ("o = any(lessThan(p, q)) ? a : u;", "FOrdLessThan Any Construct Select"),
    ];
    assert_forms("frag", &rows);
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn a_component_that_another_needs_stays_apart() {
    let rows = [
        ("float x = s * s; float y = x * s; o = vec4(x, y, 0, 0);", "FMul FMul Construct"),
        ("float x = s * s; float y = sin(x) * s; o = vec4(x, y, 0, 0);", "FMul Sin FMul Construct"),
        (
            "precise float x = a.x * b.x; o = vec4(x, a.yzw * b.yzw);",
            "Extract Extract FMul Shuffle Shuffle FMul Construct",
        ),
    ];
    assert_forms("frag", &rows);
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn a_vector_is_put_together_in_the_shortest_way() {
    let rows = [
        ("o = a.wzyx;", "Shuffle"),
        ("o = vec4(a.xz, b.yw);", "Shuffle"),
        ("o = vec4(p, s);", "Construct"),
        ("o = vec4(a.xyz, s);", "Insert"),
        ("o = vec4(a.x, 1, a.y, 2);", "Shuffle"),
        ("o = vec4(1, 2, 3, 4);", ""),
        ("o = vec4(a.x, a.y, a.z, a.w);", ""),
        ("o = vec4(u.x, u.y, u.z, u.w);", "Construct"),
        ("o = vec4(m[0].y, m[1].y, m[2].y, m[3].y);", "Transpose Extract"),
    ];
    assert_forms("frag", &rows);
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn phis_are_vectors_and_a_counted_loop_stays() {
    let rows = [
        (
            "vec4 v = a; if (s > 0.5) v = sin(v) * cos(b); o = v;",
            "FOrdLessThan SelectionMerge BranchConditional Sin Cos FMul Phi",
        ),
        (
            "vec4 v = a; for (int i = 0; i < 8; i++) v = sin(v) + b; o = v;",
            "Phi Phi SLessThan LoopMerge BranchConditional Sin FAdd IAdd",
        ),
        ("float t = 0; for (int i = 0; i < 8; i++) t += i; o = a * t;", "VectorTimesScalar"),
    ];
    assert_forms("frag", &rows);
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn matrices_are_multiplied_whole() {
    let rows = [
        ("o = m * a;", "MatrixTimesVector"),
        ("o = a * m;", "VectorTimesMatrix"),
        ("o = r * a;", "MatrixTimesVector"),
        ("o = a * r;", "VectorTimesMatrix"),
        ("o = m * vec4(p, 0);", "Construct MatrixTimesVector"),
        ("o = m * n * a;", "MatrixTimesVector MatrixTimesVector"),
        ("mat4 both = m * n; o = both * a + both * b;", "MatrixTimesMatrix MatrixTimesVector MatrixTimesVector FAdd"),
        ("o = vec4(mat3(m) * p, s);", "Extract Extract Extract Construct MatrixTimesVector Insert"),
        ("o = vec4(p * mat3(m), s);", "Transpose Extract Extract Extract Construct MatrixTimesVector Insert"),
        (
            "o = vec4(mat3(p * s, q * s, p * q) * q, s);",
            "VectorTimesScalar VectorTimesScalar FMul Construct MatrixTimesVector Construct",
        ),
        (
            "o = vec4(q * mat3(p * s, q * s, p * q), s);",
            "VectorTimesScalar VectorTimesScalar FMul Construct VectorTimesMatrix Construct",
        ),
        (
            "o = mat4(list.x, list.y, list.z, list.w) * a;",
            "Extract Extract Extract Extract Construct MatrixTimesVector",
        ),
        ("o = inverse(m) * a;", "MatrixInverse MatrixTimesVector"),
        ("o = transpose(inverse(r)) * a;", "MatrixInverse VectorTimesMatrix"),
        ("o = vec4(inverse(mat3(p, q, p * q)) * q, s);", "FMul Construct MatrixInverse MatrixTimesVector Construct"),
        ("o = vec4(inverse(mat2(a))[1], b.xy);", "Shuffle Shuffle Construct MatrixInverse Extract Shuffle"),
        ("o = a * determinant(m);", "Determinant VectorTimesScalar"),
    ];
    assert_forms("frag", &rows);
    assert_eq!(count(&written("frag", "o = r * a;"), Op::Load), 2);
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn a_matrix_is_stored_whole_only_if_all_of_it_is() {
    let rows = [
        ("stored = m * n;", 1),
        ("rows = rows * m;", 1),
        ("narrow = mat4x3(p, q, a.xyz, b.xyz);", 1),
        ("stored[0] = a; stored[1] = b; stored[3] = u; stored[2] = a;", 4),
        ("stored[0] = a; stored[1] = b; rows[0].x = rows[count & 3].y; stored[2] = u; stored[3] = a;", 5),
        ("rows[0] = a;", 4),
    ];
    for (body, stores) in rows {
        assert_eq!(count(&written("vert", body), Op::Store), stores, "{body}");
    }
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn functions_are_written_again() {
    let rows = [
        ("o = normalize(a);", "Normalize"),
        ("o = a * length(p);", "Length VectorTimesScalar"),
        ("o = a * distance(p, q);", "Distance VectorTimesScalar"),
        ("o = vec4(cross(p, q), s);", "Cross Construct"),
        ("o = reflect(a, b);", "Reflect"),
        ("o = reflect(-a, b);", "FNegate Reflect"),
        ("o = refract(a, b, s);", "Refract"),
        ("o = refract(a, b, 0.7);", "Refract"),
        ("o = mix(a, b, u);", "FMix"),
        ("o = mix(vec4(1, 2, 3, 4), vec4(4, 1, 8, 2), u);", "FMix"),
        ("o = clamp(a, 0.0, 1.0);", "FClamp"),
        ("o = clamp(a, -1.0, 0.5);", "FClamp"),
        ("o = smoothstep(0.0, 1.0, a);", "SmoothStep"),
        ("o = pow(a, b);", "Pow"),
        ("o = pow(a, vec4(5));", "Pow"),
        ("o = exp(a) + log(b);", "Exp Log FAdd"),
        ("o = mod(a, b);", "FMod"),
        ("o = a - trunc(a / b) * b;", "FRem"),
        ("o = tan(a) + tanh(b);", "Tan FMin Tanh FAdd"),
        ("o = asin(a) + acos(b);", "Asin Acos FAdd"),
        ("o = atan(a) + atan(a, b);", "Atan Atan2 FAdd"),
    ];
    assert_forms("frag", &rows);
}

/// `FClamp` and `SmoothStep` are undefined for limits that are out of order.
#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn no_function_is_formed_where_it_could_be_undefined() {
    let rows = [
        ("o = min(max(a, b), u);", "FMax FMin"),
        ("o = min(max(a, 3.0), 2.0);", "FMax FMin"),
        ("o.x = exp2(s == 0.0 ? 0.0 : s * log2(a.x));", "FOrdEqual Extract Log2 FMul Select Exp2"),
        ("o = smoothstep(a, b, u);", "FSub FSub FDiv SmoothStep"),
    ];
    assert_forms("frag", &rows);
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn position_is_guarded_and_written_alike_beside_other_code() {
    let position = "gl_Position = m * n * vec4(normalize(p), 1);";
    let guarded = |module: &[u8]| {
        let is_guard =
            |(op, words): &(Op, Vec<u32>)| *op == Op::Decorate && words[1] == Decoration::NoContraction as u32;
        let ids = Vec::from_iter(instructions(module).filter(is_guard).map(|(_, words)| words[0]));
        let arithmetic = instructions(module).filter(|(op, _)| FLOAT_ARITHMETIC.contains(op));
        Vec::from_iter(arithmetic.filter(|(_, words)| ids.contains(&words[1])).map(|(op, _)| op))
    };
    for other in ["", "o = vec4(dot(transpose(n)[2], vec4(normalize(p), 1)));", "o = (m * n)[1] + n * a;"] {
        let module = written("vert", &format!("{other} {position}"));
        let wanted = [Op::Dot, Op::VectorTimesScalar, Op::MatrixTimesVector, Op::MatrixTimesVector];
        assert_eq!(guarded(&module), wanted, "beside {other}");
    }
    for other in ["", "narrow[0].x = s;", "o = stored[0] + stored[1] + stored[2] + stored[3];"] {
        let module = written("vert", &format!("gl_Position = a * stored + stored * b; {other}"));
        assert_eq!(guarded(&module).iter().filter(|&&op| op == Op::Dot).count(), 8, "beside {other}");
    }
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn an_array_is_copied_by_a_loop_that_the_driver_may_unroll() {
    let module = written("frag", "tables[0] = tables[1]; o = a;");
    let loops = Vec::from_iter(instructions(&module).filter(|(op, _)| *op == Op::LoopMerge).map(|(_, words)| words[2]));
    assert!(
        loops.iter().all(|&control| control == 0) && !loops.is_empty() && count(&module, Op::Store) < 12,
        "{loops:?}"
    );
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn what_the_writer_makes_is_made_once_where_it_is_visible() {
    let sample = |at| format!("texture(sampler2D(image, filtering), {at})");
    let twice = written("frag", &format!("o = {} + {} + b.wzyx * u.wzyx + b.wzyx;", sample("a.xy"), sample("a.zw")));
    assert_eq!([Op::SampledImage, Op::VectorShuffle].map(|op| count(&twice, op)), [1, 4]);
    let arms = written("frag", "if (s > 0.5) o = sin(a.wzyx) * b; else o = cos(a.wzyx) * u; o += a.wzyx;");
    assert_eq!(count(&arms, Op::VectorShuffle), 3);
    assert_eq!(count(&written("frag", "o = a + b;"), Op::ExtInstImport), 0);
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn an_address_is_moved_by_an_access_chain() {
    let shader = "kiln-ir 1\nshader compute spirv_minor=5\nenables Shader PhysicalStorageBufferAddresses\n\
        @words = variable global\n%low = load i32 @words, 0\n%high = load i32 @words, 4\n%at = pack64 i64 %low, %high\n\
        %v = load f32x4 %at, 32 space=global align=16\n%step = index %low, 16\nstore %at, %step, %v space=global align=16\nreturn\n";

    let written = Kiln::new().rewrite(shader.as_bytes(), &Options::default()).unwrap();

    Folder::new("address").validate(&written).unwrap();
    assert_eq!(names(&written), "Construct Bitcast PtrAccessChain IMul UDiv PtrAccessChain");
}

/// Text IR whose scalars use each other at random, and are wanted in random vectors.
struct Tangle {
    random: Random,
    text: String,
    /// Those that are visible.
    values: Vec<String>,
    count: u32,
    /// The label of the current block.
    block: String,
}

impl Tangle {
    /// Mostly a recent one, so that neighbours depend on each other.
    fn pick(&mut self, count: usize) -> String {
        let mut one = |_| {
            let reach = self.random.pick(&[3, 6, 12, 100]).min(self.values.len() as u32);
            self.values[self.values.len() - 1 - self.random.below(reach) as usize].clone()
        };
        Vec::from_iter((0..count).map(&mut one)).join(", ")
    }

    fn name(&mut self) -> String {
        self.count += 1;
        format!("v{}", self.count)
    }

    fn add(&mut self, instruction: &str) -> String {
        let name = format!("%{}", self.name());
        writeln!(self.text, "{name} = {instruction}").unwrap();
        name
    }

    fn straight(&mut self) {
        for _ in 0..self.random.below(16) {
            let lanes = 2 + self.random.below(3) as usize;
            let (op, count) =
                self.random.pick(&[("fmul", 2), ("fmul", 2), ("fsub", 2), ("sin", 1), ("dot", 2 * lanes), ("", lanes)]);
            let (operands, math) =
                (self.pick(count), self.random.pick(&["", "contract reassociate", "contract reassociate"]));
            if op.is_empty() {
                let vector = self.add(&format!("vector {operands}"));
                writeln!(self.text, "store @out, {}, {vector}", 16 * (self.count % 64)).unwrap();
            } else {
                let value = self.add(&format!("{op} {operands} {math}"));
                self.values.push(value);
            }
        }
    }

    /// Straight code, and four of the values that are visible at its end.
    fn arm(&mut self) -> [String; 4] {
        let visible = self.values.len();
        self.straight();
        let results = [(); 4].map(|()| self.pick(1));
        self.values.truncate(visible);
        results
    }

    fn conditional(&mut self) {
        let ([then, other, merge], operands) = ([(); 3].map(|()| self.name()), self.pick(2));
        let test = self.add(&format!("flt {operands}"));
        writeln!(self.text, "branch {test}, {then}, {other} merge {merge}").unwrap();
        let [first, second] = [&then, &other].map(|label| {
            writeln!(self.text, "{label}:").unwrap();
            let results = self.arm();
            writeln!(self.text, "jump {merge}").unwrap();
            results
        });
        writeln!(self.text, "{merge}:").unwrap();
        for (a, b) in first.iter().zip(second) {
            let phi = self.add(&format!("phi f32 [{then}: {a}], [{other}: {b}]"));
            self.values.push(phi);
        }
        self.block = merge;
    }

    fn looped(&mut self) {
        let ([head, body, exit], phis) = ([(); 3].map(|()| self.name()), [(); 4].map(|()| self.name()));
        let before = std::mem::replace(&mut self.block, exit.clone());
        let firsts = [(); 4].map(|()| self.pick(1));
        self.values.extend(phis.iter().map(|phi| format!("%{phi}")));
        let outside = std::mem::take(&mut self.text);
        let nexts = self.arm();
        let inside = std::mem::replace(&mut self.text, outside);
        writeln!(self.text, "jump {head}\n{head}: loop merge {exit}").unwrap();
        for ((phi, first), next) in phis.iter().zip(firsts).zip(nexts) {
            writeln!(self.text, "%{phi} = phi f32 [{before}: {first}], [{body}: {next}]").unwrap();
        }
        let counter = format!("%{head}i = phi i32 [{before}: 0], [{body}: %{head}n]\n%{head}c = ule 3, %{head}i");
        writeln!(self.text, "{counter}\nbranch %{head}c, {exit}, {body} merge {body}\n{body}:").unwrap();
        writeln!(self.text, "{inside}%{head}n = add %{head}i, 1\njump {head}\n{exit}:").unwrap();
        self.values.truncate(self.values.len() - phis.len());
        for phi in phis {
            let result = self.add(&format!("phi f32 [{head}: %{phi}]"));
            self.values.push(result);
        }
    }
}

/// Reading the module again would refuse a value that is used before it is written.
#[test]
fn grouping_changes_no_bit_of_tangled_code() {
    let (mut kiln, mut vectors) = (Kiln::new(), 0);
    for seed in 0..600 {
        let text = "kiln-ir 1\nshader vertex\n@in = variable input f32x4\n\
            @out = variable global bytes=1024\nentry: %in = load f32x4 @in, 0\n";
        let mut tangle = Tangle {
            random: Random::new(&[seed]),
            text: text.into(),
            values: Vec::new(),
            count: 0,
            block: "entry".into(),
        };
        tangle.values = Vec::from_iter((0..4).map(|lane| tangle.add(&format!("extract %in lane={lane}"))));
        for _ in 0..3 {
            tangle.straight();
            tangle.random.pick(&[Tangle::conditional as fn(&mut Tangle), Tangle::looped])(&mut tangle);
        }
        tangle.straight();
        let shader = tangle.text + "return\n";
        for passes in [Passes::empty(), Passes::DEAD_CODE] {
            let written = kiln
                .rewrite(shader.as_bytes(), &options(passes, false))
                .unwrap_or_else(|error| panic!("{error}\n{shader}"));
            let (case, strict) = (kiln.random_case(shader.as_bytes(), 0).unwrap(), options(Passes::empty(), true));
            let [wanted, got] = [shader.as_bytes(), &written].map(|module| kiln.run(module, &strict, &case).unwrap());
            assert_eq!(Outcome::all_admit(&wanted, &got, 0.0), Ok(()), "seed {seed}:\n{shader}");
            vectors += count(&written, Op::VectorTimesScalar);
        }
    }
    assert!(vectors > 0, "nothing was grouped");
}
