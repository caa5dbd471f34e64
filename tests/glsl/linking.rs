//! Stages meet by name where they have no locations.

use kiln_emulate::{Input, simulate, simulate_pipeline};
use shaderkiln::ir::Stage::{self, Fragment, Geometry, Vertex};
use shaderkiln::{compile_pair, compile_pipeline};

use crate::{Log, case_with, counting_case, cypress, floats, memory};

/// The colour of a pixel between three vertices whose first attribute is 1, 2, 3, 4; or what the host is told.
fn draw(vertex: &str, fragment: &str) -> Result<Vec<f32>, String> {
    let (log, mut memory) = (Log::default(), memory());
    let options = [&log.options(Vertex), &log.options(Fragment)];
    let pair = compile_pair([vertex.as_bytes(), fragment.as_bytes()], &mut memory, options, &cypress());
    let pair = pair.map_err(|error| format!("{error} {}", log.take()))?;
    let shaded = &simulate(&pair.vertex, &counting_case()).unwrap()[0];
    let input = |input: &shaderkiln::r600::Varying| {
        let output = pair.vertex.outputs.iter().find(|output| output.semantic == input.semantic);
        let words = output.and_then(|output| shaded.output(output.location.into())).unwrap_or_default();
        Input::flat(input.location.into(), words.iter().map(|word| word.bits).collect())
    };
    let pixel = case_with(pair.fragment.inputs.iter().map(input).collect());
    Ok(floats(&simulate(&pair.fragment, &pixel).unwrap()[0], 0))
}

#[test]
fn varyings_meet_whatever_their_order() {
    for (vertex, fragment) in [
        (
            "attribute vec4 v; varying float unread, a; varying vec2 b[2]; varying float c;\n\
             void main() { gl_Position = v; unread = 9.0; a = v.w; b[1] = v.zy; c = v.x; }",
            "varying float c, never; varying vec2 b[2]; varying float a; void main() { gl_FragColor = vec4(a, b[1], c); }",
        ),
        (
            "#version 150\nin vec4 v; out float a; out Data { vec2 b; flat int c; } o; void main() { a = v.w; o.b = v.zy; o.c = int(v.x); }",
            "#version 150\nin Data { vec2 b; flat int c; }; in float a; out vec4 o; void main() { o = vec4(a, b, c); }",
        ),
        (
            "#version 410\nin vec4 v; out vec2 b; layout(location = 0) out vec2 first; void main() { first = v.wz; b = v.yx; }",
            "#version 410\nin vec2 b; layout(location = 0) in vec2 other; out vec4 o; void main() { o = vec4(other, b); }",
        ),
        (
            "void main() { gl_FrontColor = gl_Vertex.wwww; gl_TexCoord[2] = gl_Vertex; gl_FogFragCoord = gl_Vertex.x; }",
            "void main() { gl_FragColor = vec4(gl_Color.a, gl_TexCoord[2].zy, gl_FogFragCoord); }",
        ),
    ] {
        assert_eq!(draw(vertex, fragment), Ok(vec![4.0, 3.0, 2.0, 1.0]), "{vertex}");
    }
}

#[test]
fn a_varying_that_does_not_meet_is_named() {
    let fragment = "varying vec2 uv; void main() { gl_FragColor = uv.xyxy; }";
    for (vertex, wanted) in [
        ("varying vec2 st; void main() { st = vec2(0); }", "a varying that this one does not declare: `uv`"),
        (
            "varying vec3 uv; void main() { uv = vec3(0); }",
            "a:1:14: error: the next stage has another type, or other members, for the varying: `vec3 uv` here, and `vec2` there",
        ),
    ] {
        let told = draw(vertex, fragment).unwrap_err();
        assert!(told.contains(wanted), "{told}");
    }
    assert!(draw("varying vec2 uv; void main() {}", fragment).is_ok());
    assert!(draw("void main() {}", "void main() { gl_FragColor = gl_TexCoord[0]; }").is_ok());
}

#[test]
fn names_pass_through_a_geometry_shader() {
    let stages: [(Stage, &str); 3] = [
        (Vertex, "#version 150\nin vec4 v; out vec2 a, b; void main() { a = v.xy; b = v.zw; }"),
        (
            Geometry,
            "#version 150\nlayout(points) in; layout(points, max_vertices = 1) out; in vec2 b[], a[]; out float unread; out vec4 d;\n\
             void main() { gl_Position = vec4(0); unread = 9.0; d = vec4(b[0].yx, a[0].yx); EmitVertex(); }",
        ),
        (Fragment, "#version 150\nin vec4 d; out vec4 c; void main() { c = d; }"),
    ];
    let (log, mut memory) = (Log::default(), memory());
    let (texts, options) = (stages.map(|(_, text)| text.as_bytes()), stages.map(|(stage, _)| log.options(stage)));
    let pipeline = compile_pipeline(&texts, &mut memory, &options.each_ref(), &cypress()).unwrap();
    let programs: Vec<_> = pipeline.programs().map(|(_, program)| program).collect();
    assert_eq!(floats(&simulate_pipeline(&programs, &counting_case()).unwrap()[0], 0), [4.0, 3.0, 2.0, 1.0]);
}
