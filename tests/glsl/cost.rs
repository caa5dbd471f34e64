//! Text takes no more code than its SPIR-V does, where a plain reading of it would.

use anyhow::{Result, anyhow};
use kiln_emulate::Outcome;
use shaderkiln::compile;
use shaderkiln::ir::Stage::Fragment;

use crate::against_glslang::{reference, through_glslang};
use crate::{Log, cypress, each_outcome, memory};

const HEAD: &str = "#version 450\nlayout(location = 0) in vec4 a; layout(location = 0) out vec4 o;\n";

fn dwords(input: &[u8]) -> Result<usize> {
    Ok(compile(input, &mut memory(), &Log::default().options(Fragment), &cypress())?.code.len())
}

#[test]
fn large_copies_are_loops_and_tables_are_filled_once() -> Result<()> {
    let row = |first: usize| (first..first + 64).map(|it| format!("{it}.5")).collect::<Vec<_>>().join(", ");
    let uses: String = (0..12).map(|it| format!("o.x += T[k & 1][(k + {it}) & 63];")).collect();
    for (globals, body) in [
        ("layout(binding = 0) buffer B { vec4 b[1000], c[1000]; };", "b = c;"),
        ("struct S { float x[1000]; }; layout(binding = 0) buffer B { S b[]; };", "b[k] = b[k + 1];"),
        ("struct S { float x[1000]; }; layout(binding = 0) buffer B { S b[]; };", "S t = b[k]; b[k + 1] = t;"),
        (&format!("const float T[2][64] = {{ {{ {} }}, {{ {} }} }};", row(0), row(64)), &uses),
    ] {
        let text = format!("{HEAD}{globals} void main() {{ o = a; int k = int(a.x); {body} }}");
        let (own, most) = (dwords(text.as_bytes())?, dwords(&through_glslang("cost.frag", &text)?)? * 5 / 4);
        assert!(own <= most, "{body}: {own} dwords, and not {most}");
    }
    Ok(())
}

#[test]
fn a_sampler_in_an_array_of_structs_takes_a_run_time_index() -> Result<()> {
    let log = Log::default();
    // Both have the same bindings.
    let in_structs = "struct L { sampler2D first, second; }; uniform L l[3];";
    let apart: String = (0..6).map(|it| format!("layout(binding = {it}) uniform sampler2D s{it};")).collect();
    let reader = "vec4 read(sampler2D s, int i) { return textureLod(s, a.xy, 0.0) * float(i + 1); }";
    let shader = |globals: &str, body: &str| format!("{HEAD}{globals} {reader} void main() {{ {body} }}");
    let (index, unrolled) = ("int i = int(abs(a.z) * 999.0) % 3;", "o = read(s1, 0) + read(s3, 1) + read(s5, 2);");
    for (own, plain) in [
        ("o = vec4(0); for (int i = 0; i < 3; i++) o += read(l[i].second, i);", unrolled),
        (
            &format!("{index} o = read(l[i].second, i);"),
            &format!("{index} o = i == 0 ? read(s1, 0) : i == 1 ? read(s3, 1) : read(s5, 2);"),
        ),
    ] {
        let (text, module) = (shader(in_structs, own), through_glslang("samplers.frag", &shader(&apart, plain))?);
        let (case, wanted) = reference(&module)?;
        for (way, got) in each_outcome(text.as_bytes(), &log.options(Fragment), &case)? {
            Outcome::all_admit(&wanted, &got, 1e-5).map_err(|miss| anyhow!("{own}, {way}: {miss}"))?;
        }
        assert!(plain != unrolled || dwords(text.as_bytes())? <= dwords(&module)?, "a look-up is left over");
    }
    Ok(())
}
