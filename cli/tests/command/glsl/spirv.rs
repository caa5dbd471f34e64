//! SPIR-V for Vulkan, from every dialect.

use std::process::Command;

use kiln_test_support::{corpus, text};
use serde_json::{Value, json};

use super::words;
use crate::{Folder, Ran};

/// A shader with something that Vulkan lacks, an invocation, and what that gives at location 0.
struct Sample {
    file: &'static str,
    text: &'static str,
    invocation: Value,
    wanted: [f32; 4],
}

fn samples() -> [Sample; 8] {
    let uniforms = |words: Value| json!({ "buffers": [{ "set": 0, "binding": 0, "words": words }] });
    let ramp = words(&[[1.0; 4], [2.0; 4], [3.0; 4], [4.0; 4]].concat());
    [
        Sample {
            file: "bools.frag",
            text: "#version 100\nuniform bool on; uniform bvec2 both; uniform bool many[1];
                void main() { gl_FragColor = vec4(on, both, many[0]); }",
            invocation: uniforms(json!([7, 0, 0, 1, 2, 0, 0, 0])),
            wanted: [1.0, 0.0, 1.0, 1.0],
        },
        Sample {
            file: "stored-bools.frag",
            text: "#version 430\nlayout(std430, binding = 0) buffer Flags { bvec2 on; bool all[]; }; out vec4 o;
                void main() { all[1] = !on.y; o = vec4(on, all[0], all[1]); }",
            invocation: uniforms(json!([5, 0, 0, 0])),
            wanted: [1.0, 0.0, 0.0, 1.0],
        },
        Sample {
            file: "instances.vert",
            text: "#version 460\n#extension GL_ARB_draw_instanced : enable\nout vec4 o;
                void main() { o = vec4(gl_InstanceID, gl_InstanceIDARB, gl_BaseInstance, gl_VertexID); }",
            invocation: json!({ "built_ins": {
                "InstanceId": [3], "InstanceIndex": [10], "BaseInstance": [7], "VertexIndex": [2],
            } }),
            wanted: [3.0, 3.0, 7.0, 2.0],
        },
        Sample {
            file: "aliased.vert",
            text: "#version 330\nlayout(location = 1) in vec2 one; layout(location = 1) in vec2 other; out vec4 o;
                void main() { o = vec4(one, other.yx); }",
            invocation: json!({ "inputs": [{ "location": 1, "words": words(&[1.0, 2.0]) }] }),
            wanted: [1.0, 2.0, 2.0, 1.0],
        },
        Sample {
            file: "centres.frag",
            text: "#version 150\nlayout(pixel_center_integer) in vec4 gl_FragCoord; out vec4 o;
                void main() { o = gl_FragCoord; }",
            invocation: json!({ "frag_coord": [2.5, 3.5, 0.5, 1.0] }),
            wanted: [2.0, 3.0, 0.5, 1.0],
        },
        Sample {
            file: "rectangle.frag",
            text: "#version 140\nuniform sampler2DRect map; out vec4 o;
                void main() { o = vec4(texture(map, vec2(1.5, 0.5)).x, textureGrad(map, vec2(2.5, 0.5), vec2(1), vec2(1)).x,
                    texelFetch(map, ivec2(0)).x, textureSize(map).x); }",
            invocation: json!({ "textures": [
                { "set": 0, "binding": 0, "shape": { "dimension": "d2", "size": [4, 1, 1] }, "words": ramp },
            ] }),
            wanted: [2.0, 3.0, 1.0, 4.0],
        },
        Sample {
            file: "counters.frag",
            text: "#version 420\nlayout(binding = 2, offset = 4) uniform atomic_uint one;
                layout(binding = 2, offset = 12) uniform atomic_uint some[2]; out vec4 o;
                void main() { uint first = atomicCounterIncrement(one);
                    o = vec4(first, atomicCounter(one), atomicCounterDecrement(some[first]), atomicCounter(some[0])); }",
            invocation: json!({ "buffers": [{ "set": 1, "binding": 2, "words": [9, 1, 9, 20, 30] }] }),
            wanted: [1.0, 2.0, 29.0, 20.0],
        },
        // Unrolling leaves an index before the start of the block, in an arm that does not run.
        Sample {
            file: "unrolled.frag",
            text: "#version 130\nuniform mat4 all[2]; uniform int column;
                void main() { gl_FragColor = vec4(1);
                    for (int k = 0; k < 1; k++) if (column > 0) gl_FragColor = all[k - 1][column]; }",
            invocation: json!({}),
            wanted: [1.0; 4],
        },
    ]
}

#[test]
fn what_only_opengl_has_keeps_its_value() {
    let folder = Folder::new("glsl-spirv-values");
    for Sample { file, text, invocation, wanted } in samples() {
        folder.write(file, text);
        folder.ok(&format!("opt {file} --emit spirv -o out.spv"));
        let listing = folder.ok("dis out.spv");
        let of_opengl = ["InstanceId", "pixel_center_integer", " rect ", " counter", "default_block"];
        assert!(!of_opengl.iter().any(|word| listing.contains(word)), "{listing}");
        for input in [file, "out.spv"] {
            assert_eq!(
                folder.outcome(input, invocation.clone())["outputs"][0]["words"],
                words(&wanted),
                "{file}: {input}"
            );
        }
    }
}

#[test]
fn attributes_of_two_types_at_one_location_are_refused() {
    let folder = Folder::new("glsl-spirv-aliased");
    folder.write(
        "a.vert",
        "#version 330\nlayout(location = 0) in vec2 a; layout(location = 0) in vec4 b; void main() { gl_Position = a.x * b; }",
    );
    assert_eq!(folder.refusal("opt a.vert --emit spirv")["kind"], "unsupported");
}

#[test]
#[ignore = "needs SPIRV-Tools and the corpus"]
fn what_is_written_is_valid_for_vulkan_1_0() {
    let folder = Folder::new("glsl-spirv-valid");
    let mut files = Vec::from(samples().map(|sample| (sample.file.to_owned(), sample.text.as_bytes().to_vec())));
    for (set, stride) in [("apps", 3), ("piglit", 30), ("pipelines", 30)] {
        let entries = text::entries(set).into_iter().step_by(if corpus::takes_all() { 1 } else { stride });
        for entry in entries {
            for source in entry.sources() {
                let extension = text::EXTENSIONS[source.stage as usize];
                let name = entry.name.rsplit('/').next().unwrap();
                files.push((format!("{}-{name}.{extension}", files.len()), source.text));
            }
        }
    }
    files.iter().for_each(|(name, text)| folder.write(name, text));
    let mut written = folder.command("opt --emit spirv --json -o out");
    let mut faults = Vec::new();
    for line in Ran::from(written.args(files.iter().map(|(name, _)| name))).lines() {
        let file = line["file"].as_str().unwrap();
        match line.get("error") {
            // The front end's refusals have tests of their own.
            Some(error) if error["line"].is_u64() => assert!(file.starts_with(char::is_numeric), "{error}"),
            Some(error) => faults.push(format!("{file}: {error}")),
            None => {
                let module = folder.0.join(format!("out/{file}.spirv"));
                let judged = Ran::from(Command::new("spirv-val").args(["--target-env", "vulkan1.0"]).arg(module));
                faults.extend((judged.status != 0).then(|| format!("{file}: {}", judged.err)));
            }
        }
    }
    let count = std::fs::read_dir(folder.0.join("out")).unwrap().count();
    println!("{count} of {} stages were written", files.len());
    assert!(faults.is_empty() && count > files.len() / 2, "{}", faults.join("\n"));
}
