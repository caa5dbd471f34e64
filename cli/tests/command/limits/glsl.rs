use super::{assert_limit_of, lines};
use crate::Folder;

const MAIN: &str = "void main() {}\n";
/// They share a bucket of the table of names.
const NAMES_WITH_ONE_HASH: &str = "\
    n0000 n0459 n05W4 n0qq2 n0FP8 n0SD3 n1pp8 n1tuA n1v98 n1RC9 n223E n2stG n2DND n2UGH n312K n32TF n36YO n3azI \
    n3rsM n3CMJ n3TFN n401Q n45XU n4qrS n4BLP n4SET n5pqY n5AKV n5RDZ n624f n63Va n6suh n6DOe n713l n72Ug n7noe \
    n7rtn n7t8e n7CNk n7PBf n7TGo n802r n81Tm n85Yv n8qst n8BMq n8SFu n9prz n9ALw na4dx najuv nawiq naLHw neDR2 \
    nf169 nf2X4 nf8a4 nfnr2 nfCQ8 nfPE3 ngmq8 ngqvA ngOD9 ngSIB nhpuG";

#[track_caller]
fn assert_limit(make: impl Fn(u32) -> String, sizes: [u32; 2], name: &str) {
    assert_limit_of("check input --stage frag --default-version 460", make, sizes, name);
}

fn times(count: u32, text: &str) -> String {
    text.repeat(count as usize)
}

fn list(count: u32, item: impl Fn(u32) -> String) -> String {
    Vec::from_iter((0..count).map(item)).join(",")
}

fn body(statements: &str) -> String {
    format!("void main() {{ {statements} }}")
}

#[test]
fn text_is_limited_in_size_and_in_its_inclusions() {
    assert_limit(|bytes| format!("//{}", times(bytes - 2, "x")), [64 << 20, (64 << 20) + 1], "67108864 bytes of text");
    assert_limit(|count| times(count - 1, "#include \"empty\"\n"), [4096, 4097], "4096 inclusions");
    let nested = |depth| {
        let levels = lines(depth, |level| format!("#elif !defined D{level}\n#define D{level}\n#include \"input\""));
        format!("#if 0\n{levels}#endif\n")
    };
    assert_limit(nested, [64, 65], "64 nested inclusions");
}

#[test]
fn macros_are_limited_in_number_and_in_growth() {
    assert_limit(|count| format!("#define M({})\n", list(count, |it| format!("p{it}"))), [255, 256], "255 parameters");
    assert_limit(|count| times(count, "#define M\n#undef M\n"), [65_534, 65_535], "65534 definitions");
    let copies = |count| format!("#define NONE\n#define MANY {}\n{}", times(1024, "NONE "), times(count, "MANY "));
    assert_limit(copies, [2047, 2048], "4194304 tokens copied");
    let tokens = |count| format!("#define MANY {}\n{}", times(1024, ";"), times(count, "MANY "));
    assert_limit(tokens, [1024, 1025], "1048576 tokens");
}

#[test]
fn names_are_limited_in_number() {
    let unused = |names: String| format!("#define UNUSED {names}\n");
    assert_limit(|count| unused(list(count, |it| format!("n{it}"))), [65_533, 65_534], "65535 distinct names");
    let alike = |count| unused(Vec::from_iter(NAMES_WITH_ONE_HASH.split(' ').take(count as usize)).join(" "));
    assert_limit(alike, [64, 65], "64 names with one hash");
    assert_limit(|count| body(&times(count, "{ int a; }")), [65_535, 65_536], "65535 variables");
    let overloads = |count| lines(count, |length| format!("void f(int a[{}]);", length + 1));
    assert_limit(overloads, [256, 257], "256 functions of one name");
    let functions = |count| lines(count, |it| format!("void f{}({});", it / 2, times(it % 2, "int")));
    assert_limit(functions, [65_535, 65_536], "65535 functions");
    let scopes = |count| {
        let names = |count| format!("int {};", list(count, |it| format!("n{it}")));
        format!("struct S {{ int a; }};{}{}", names(count / 2), body(&names(count - count / 2)))
    };
    assert_limit(scopes, [65_534, 65_535], "65535 names in scope");
}

#[test]
fn nesting_is_limited() {
    assert_limit(|depth| body(&(times(depth, "{") + &times(depth, "}"))), [2047, 2048], "2048 nested statements");
    let brackets = |depth| body(&format!("{}1{};", times(depth, "("), times(depth, ")")));
    assert_limit(brackets, [4096, 4097], "4096 nested operators");
    assert_limit(|depth| format!("void f(int a{});", times(depth, "[1]")), [254, 255], "254 nested arrays");
}

#[test]
fn lists_and_types_are_limited_in_length() {
    assert_limit(
        |count| body(&times(count, "{ struct S { int a; }; }")),
        [61_439, 61_440],
        "61439 array and struct types",
    );
    let ones = |count| list(count, |_| "1".into());
    assert_limit(|count| body(&format!("int[]({});", ones(count))), [65_534, 65_535], "65535 arguments");
    assert_limit(
        |count| body(&format!("int a[] = {{ {} }};", ones(count))),
        [65_534, 65_535],
        "65535 values in a list",
    );
    let labels = |count| body(&times(count, "switch (0) { case 0: case 1: case 2: break; }"));
    assert_limit(labels, [21_845, 21_846], "65535 labels");
    let members = |count| {
        let member = |number| format!("layout(offset = {}) float m{number};", 4 * number);
        let block = |number| format!("uniform B{number} {{ {} }} b{number};", lines(3, member));
        lines(count, block)
    };
    assert_limit(members, [16_383, 16_384], "65535 layout qualifiers");
}

#[test]
fn the_interface_is_limited_in_size() {
    let counter = |count| format!("layout(binding = {}) uniform atomic_uint c;", count - 1);
    assert_limit(counter, [256, 257], "256 buffers of atomic counters");
    let command = "opt input --stage frag --default-version 460";
    let block = |words| format!("layout(std430) buffer B {{ int a[{words}]; }}; {MAIN}");
    assert_limit_of(command, block, [(1 << 29) - 1, 1 << 29], "2147483648 bytes in a block");
    let initialised = |rows| format!("uniform vec4 a[{rows}]; uniform vec4 b = vec4(1); {MAIN}");
    assert_limit_of(command, initialised, [4094, 4095], "65535 bytes of uniforms");
}

#[test]
fn linked_inputs_are_limited_in_number_and_in_their_names() {
    let folder = Folder::new("limit-linked");
    let command = "compile ../limit-linked/a.vert,input --stage frag --default-version 460";
    let pair = |names: Vec<String>| {
        let declared = |side| {
            lines(names.len() as u32, |it| {
                format!("layout(location = {}, component = {}) {side} float {};", it / 4, it % 4, names[it as usize])
            })
        };
        folder.write("a.vert", declared("out") + MAIN);
        format!("{}out vec4 o; {}", declared("in"), body(&format!("o = vec4({});", names.join("+"))))
    };
    assert_limit_of(
        command,
        |count| pair((0..count).map(|it| format!("n{it}")).collect()),
        [64, 65],
        "64 linked inputs",
    );
    assert_limit_of(command, |bytes| pair(vec![times(bytes, "n")]), [2048, 2049], "2048 bytes in the names");
}

#[test]
fn bombs_are_refused() {
    let folder = Folder::new("limit-bombs");
    let doubling = |first, next: fn(u32) -> String, last| format!("{first}\n{}{last}", lines(64, next));
    let bombs = [
        doubling("#define M0 ;", |it| format!("#define M{} M{it} M{it}", it + 1), "M64"),
        doubling("#define M0", |it| format!("#define M{} M{it} M{it}", it + 1), "M64"),
        format!("#define TWICE(x) x x\n{};{}", times(64, "TWICE("), times(64, ")")),
        format!("#define GLUE(x) x##x\n#define TWICE(x) GLUE(x)\n{}a{}", times(64, "TWICE("), times(64, ")")),
        doubling("void f0() {}", |it| format!("void f{}() {{ f{it}(); f{it}(); }}", it + 1), "void main() { f64(); }"),
        body(&times(500_000, "(")),
        body(&times(500_000, "{")),
        body(&times(100_000, "if (true) ")),
        "#include \"a.frag\"\n".into(),
        "#include \"a.frag\"\n#include \"a.frag\"\n".into(),
    ];
    for bomb in bombs {
        folder.write("a.frag", &bomb);
        let start = std::time::Instant::now();
        let ran = folder.shell("ulimit -v 262144; kiln compile a.frag --default-version 460 --json");
        assert_eq!((ran.status, &ran.lines()[0]["error"]["kind"]), (1, &"limit".into()), "{bomb:.60}: {}", ran.err);
        println!("{}: refused in {:.2?}", ran.err.lines().next().unwrap(), start.elapsed());
    }
}
