//! Where uniforms, resources and outputs end up.

use kiln_emulate::{Binding, BoundBuffer, Case, simulate};
use shaderkiln::ir::Stage::{self, Fragment, Vertex};
use shaderkiln::ir::{Modes, Space, VariableFlags};
use shaderkiln::{Specialization, compile, with_ir};

use crate::{Log, assert_messages, bits, check_colour_with, counting_case, cypress, floats, memory};

/// Each variable of `space` as `name@number`, or a block's members as `name+offset`.
fn declared(stage: Stage, text: &str, space: Space) -> String {
    let log = Log::default();
    let listed = with_ir(text.as_bytes(), &mut memory(), &log.options(stage), |ir, _| {
        let mut all = Vec::new();
        for (value, it) in
            ir.declarations().filter(|(_, it)| it.space == space && !it.flags.contains(VariableFlags::BUILT_IN))
        {
            match space {
                Space::Input | Space::Output => all.push(format!("{}@{}", it.name.escape_ascii(), it.location)),
                Space::Opaque => all.push(format!("{}@{}", it.name.escape_ascii(), it.binding)),
                _ => all.extend(
                    ir.layout(value)
                        .unwrap()
                        .children()
                        .map(|it| format!("{}+{}", it.name().escape_ascii(), it.offset())),
                ),
            }
        }
        Ok(all.join(" "))
    });
    listed.unwrap_or_else(|_| panic!("{}", log.take()))
}

#[test]
fn each_packing_has_its_offsets() {
    let block = |head: &str| {
        let members = "float a; vec3 b; float c[2]; mat2 d; layout(row_major) mat2x3 e; S f[2]; bool g;";
        format!(
            "#version 450\n#extension GL_EXT_scalar_block_layout : require\nstruct S {{ vec2 p; float q; }};\n{head} B {{ {members} }}; void main() {{}}"
        )
    };
    for (head, space, wanted) in [
        ("layout(std140) uniform", Space::Uniform, "a+0 b+16 c+32 d+64 e+96 f+144 g+176"),
        ("layout(shared) uniform", Space::Uniform, "a+0 b+16 c+32 d+64 e+96 f+144 g+176"),
        ("layout(packed) uniform", Space::Uniform, "a+0 b+16 c+32 d+64 e+96 f+144 g+176"),
        ("buffer", Space::Global, "a+0 b+16 c+28 d+40 e+56 f+80 g+112"),
        ("layout(push_constant) uniform", Space::PushConstant, "a+0 b+16 c+28 d+40 e+56 f+80 g+112"),
        ("layout(scalar) uniform", Space::Uniform, "a+0 b+4 c+16 d+24 e+40 f+64 g+88"),
        ("layout(std140, align = 64) uniform", Space::Uniform, "a+0 b+64 c+128 d+192 e+256 f+320 g+384"),
    ] {
        assert_eq!(declared(Fragment, &block(head), space), wanted, "{head}");
    }
}

#[test]
fn offsets_come_in_any_order_and_do_not_overlap() {
    let block = |members: &str| {
        format!("#version 450\nuniform B {{ layout(offset = 16) vec4 a; {members} }}; void main() {{}}")
    };
    assert_eq!(declared(Fragment, &block("layout(offset = 0) vec3 b; float c;"), Space::Uniform), "a+16 b+0 c+12");
    assert_messages(
        Fragment,
        &[
            (&block("layout(offset = 0) vec4 b; float c;"), "overlaps an earlier one"),
            (&block("layout(offset = 4) vec2 b;"), "not aligned"),
        ],
    );
}

#[test]
fn fixed_function_inputs_and_state_have_their_names() {
    let text = "attribute vec2 uv; uniform float scale;\n\
        void main() { gl_Position = ftransform(); gl_FrontColor = gl_Color * gl_LightSource[1].diffuse; gl_TexCoord[1].xy = uv * scale; }";
    assert_eq!(declared(Vertex, text, Space::Input), "uv@0 gl_Vertex@1 gl_Color@2");
    assert_eq!(declared(Vertex, text, Space::Output), "gl_FrontColor@19 gl_TexCoord@24");
    assert_eq!(declared(Vertex, text, Space::Uniform), "scale+0 gl_ModelViewProjectionMatrix+16 gl_LightSource+80");
}

#[test]
fn what_has_no_number_takes_the_lowest_that_is_free() {
    let text = "#version 420\nin mat2 a; layout(location = 1) in vec4 b; in float c;\n\
        struct Light { float power; sampler2D shadow; }; uniform Light lights[2];\n\
        layout(binding = 2) uniform sampler2D first; uniform samplerCube sky; void main() {}";
    assert_eq!(declared(Vertex, text, Space::Input), "a@2 b@1 c@0");
    assert_eq!(declared(Vertex, text, Space::Opaque), "lights[0].shadow@1 lights[1].shadow@3 first@2 sky@4");
}

#[test]
fn a_sampler_in_a_struct_reaches_its_look_up() {
    let text = "#version 330\nstruct Map { float scale; sampler2D image; vec2 bias; }; uniform Map maps[2]; out vec4 c;\n\
        vec4 read(Map map) { return texelFetch(map.image, ivec2(0), 0) * map.scale + map.bias.y; }\n\
        void main() { c = read(maps[1]); }";
    let texture = |binding: u32, texel: f32| {
        let shape = r#"{"dimension": "d2", "size": [1, 1, 1]}"#;
        format!(r#"{{"set": 0, "binding": {binding}, "shape": {shape}, "words": {:?}}}"#, bits(&[texel; 4]))
    };
    let uniforms = bits(&[9.0, 9.0, 9.0, 9.0, 2.0, 9.0, 9.0, 1.0]);
    let json = format!(
        r#"{{"invocations": [{{"buffers": [{{"set": 0, "binding": 0, "words": {uniforms:?}}}], "textures": [{}, {}]}}]}}"#,
        texture(1, 0.25),
        texture(2, 0.5)
    );
    let log = Log::default();
    check_colour_with(text, &log, &log.options(Fragment), &Case::from_json(json.as_bytes()).unwrap(), [2.0; 4])
        .unwrap();
}

#[test]
fn a_uniform_s_initialiser_holds_until_the_caller_gives_a_value() {
    let text = "#version 120\nuniform float a = 1.5; uniform vec2 b; uniform int n[2] = int[](3, 4); uniform bool on = true;\n\
        void main() { gl_FragColor = vec4(a, b.y, n[1], on); }";
    let (log, mut case) = (Log::default(), counting_case());
    let options = log.options(Fragment);
    let initial = with_ir(text.as_bytes(), &mut memory(), &options, |ir, _| {
        let (block, _) = ir.declarations().find(|(_, it)| it.space == Space::Uniform).unwrap();
        Ok(ir.initial_bytes(block).as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect::<Vec<_>>())
    });
    let mut words = initial.unwrap();
    assert_eq!((words[0], words[4], words[8], words[12]), (1.5f32.to_bits(), 3, 4, 1));
    words[3] = 7f32.to_bits();
    case.invocations[0].buffers.push(BoundBuffer { at: Binding::default(), words, ..BoundBuffer::default() });
    check_colour_with(text, &log, &options, &case, [1.5, 7.0, 4.0, 1.0]).unwrap();
}

#[test]
fn specialisation_constants_take_the_caller_s_values() {
    let text = "#version 450\nlayout(constant_id = 1) const int N = 2; layout(constant_id = 2) const float S = 0.5;\n\
        layout(constant_id = 3) const bool B = false; const int M = N * 2; layout(location = 0) out vec4 c;\n\
        void main() { float a[M]; c = vec4(a.length(), S, B, M + 1); }";
    let log = Log::default();
    let mut options = log.options(Fragment);
    check_colour_with(text, &log, &options, &counting_case(), [4.0, 0.5, 0.0, 5.0]).unwrap();
    options.specializations = &[Specialization { id: 1, bits: 5 }, Specialization { id: 3, bits: 1 }];
    check_colour_with(text, &log, &options, &counting_case(), [10.0, 0.5, 1.0, 11.0]).unwrap();
}

#[test]
fn a_loop_that_waits_on_a_volatile_parameter_stays() {
    let log = Log::default();
    let has_loop = |qualifier: &str| {
        let text = format!(
            "#version 450\nlayout(r32ui) uniform uimage2D image;\n\
            void wait({qualifier} uimage2D it) {{ while (imageLoad(it, ivec2(0)).x == 0u) {{}} }} void main() {{ wait(image); }}"
        );
        let program = compile(text.as_bytes(), &mut memory(), &log.options(Stage::Compute), &cypress())
            .map(|it| it.bindings[0].is_used);
        program.unwrap()
    };
    assert_eq!(["volatile", "coherent", ""].map(has_loop), [true, true, false]);
}

#[test]
fn gl_frag_color_goes_to_every_target_and_gl_frag_data_to_its_own() {
    let (log, mut target, mut memory) = (Log::default(), cypress(), memory());
    target.key.colour_targets = Some(3);
    for (output, is_everywhere) in [("gl_FragColor", true), ("gl_FragData[0]", false)] {
        let text = format!("varying vec4 v; void main() {{ {output} = v * 2.0; }}");
        let program = compile(text.as_bytes(), &mut memory, &log.options(Fragment), &target).unwrap();
        let outcome = &simulate(&program, &counting_case()).unwrap()[0];
        let has_it = [0, 1, 2].map(|location| floats(outcome, location) == [2.0, 4.0, 6.0, 8.0]);
        assert_eq!(has_it, [true, is_everywhere, is_everywhere], "{output}");
    }
}

#[test]
fn the_ir_tells_bools_from_integers_and_has_a_stated_origin() {
    let log = Log::default();
    for (origin, is_stated) in [("layout(origin_upper_left) in vec4 gl_FragCoord;", true), ("", false)] {
        let text = format!("#version 150\n{origin} uniform bool b; uniform uint u; uniform int i; void main() {{}}");
        let seen = with_ir(text.as_bytes(), &mut memory(), &log.options(Fragment), |ir, _| {
            let block = ir.declarations().find_map(|(value, _)| ir.layout(value)).unwrap();
            let kinds: Vec<_> = block.children().map(|it| (it.is_bool(), it.is_signed())).collect();
            Ok((kinds, ir.header().modes.contains(Modes::ORIGIN_UPPER_LEFT)))
        });
        assert_eq!(seen, Ok((vec![(true, false), (false, false), (false, true)], is_stated)));
    }
}
