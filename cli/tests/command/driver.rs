//! The flags that stand in for a driver, and linked pairs.

use serde_json::json;

use crate::Folder;

#[test]
fn slots_and_the_key_reach_the_reflection_and_the_registers() {
    let folder = Folder::new("driver");
    let line =
        folder.json("compile a.spv --bind 0.1:bank=3,offset=32 --bind 0.2:resource=7,sampler=2 --colour-targets 2");
    let [block, texture] = [0, 1].map(|at| &line["reflection"]["bindings"][at]);
    assert_eq!(json!([block["bank"], block["offset"], texture["resource"], texture["sampler"]]), json!([3, 32, 7, 2]));
    assert_eq!(line["register_fields"]["SQ_PGM_EXPORTS_PS"]["EXPORT_COLORS"], 2);
    let [address, mask] = ["register_addresses", "register_masks"].map(|field| &line[field]["SPI_PS_INPUT_CNTL_1"]);
    assert_eq!(json!([address, mask, block["uncached"]]), json!([0x28648, !0x1_E300_u32, false]));
    let in_file = folder.json("compile a.spv -t latte --abi gx2 --uniforms registers");
    assert!(in_file["reflection"]["bindings"][0]["bank"].is_null());
    for wrong in ["--bind 0:bank=1", "--bind 0.0:bank=256", "--push-constants shelf=1", "--attribute 0:xyz9_float"] {
        assert_eq!(folder.kiln(&format!("compile a.spv {wrong}")).status, 2, "{wrong}");
    }
}

#[test]
fn a_pair_gives_one_line_and_two_files() {
    let folder = Folder::new("pair");
    let line = folder.json("compile b.spv,a.spv --emit raw -o out");
    let [vertex, fragment] = ["out/b.spv.raw", "out/a.spv.raw"].map(|name| folder.read(name).len() / 4);
    assert_eq!(json!([line["dwords"], line["stages"]["vertex"]["dwords"]]), json!([vertex + fragment, vertex]));
    assert_eq!(line["reflection"]["fragment"]["bindings"][1]["name"], "albedo");
    folder.ok(&format!("compile b.spv,a.spv --arena {}", line["peak_bytes"]));
    assert!(folder.kiln("compile a.spv,b.spv").err.contains("a pipeline is a vertex shader and then any of"));
}

#[test]
fn a_vertex_layout_gives_a_fetch_shader() {
    let folder = Folder::new("fetch");
    let layout = "--attribute 0:xyz32_float --attribute 1:xyz10w2_snorm,offset=12,swizzle=zyx1 --attribute 2:xy16_unorm,buffer=1,divisor=3,swap=16";
    let line = folder.json(&format!("compile b.spv {layout} --emit fetch -o b.fetch"));
    assert_eq!(line["fetch_shader"].as_array().unwrap().len(), folder.read("b.fetch").len() / 4);
    assert!(folder.kiln("compile b.spv --emit fetch").err.contains("no attribute at location 0"));
}
