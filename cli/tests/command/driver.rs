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

#[test]
fn fixed_attributes_give_a_fetch_shader_that_loads_them_all() {
    let folder = Folder::new("fixed-fetch");
    let layout = "--attribute 7:xy11z10_float --attribute 9:x5y6z5_unorm,stride=half";
    folder.ok(&format!("compile b.spv --fixed-attributes {layout} --emit fetch -o b.fetch"));
    let listing = folder.kiln("dis b.fetch -t cypress").out;
    assert!(
        ["R8.xyz1, R0.x", "R10.w, R0.x, R0.x", "R10.xyz1, R10.w"].iter().all(|part| listing.contains(part)),
        "{listing}"
    );
}

#[test]
fn a_driver_s_numbers_and_captures_reach_the_registers() {
    let folder = Folder::new("numbers");
    let line = folder.json("compile b.spv --output-numbers 0=none,1=10 --edge-flag 2 --capture 39.yz:buffer=1,offset=2 --capture-strides 0,5");
    let (outputs, fields) = (&line["reflection"]["outputs"], &line["register_fields"]);
    assert_eq!(json!([outputs[0]["location"], outputs[0]["semantic"]]), json!([1, 10]));
    assert_eq!(
        json!([fields["PA_CL_VS_OUT_CNTL"]["USE_VTX_EDGE_FLAG"], line["registers"]["VGT_STRMOUT_VTX_STRIDE_1"]]),
        json!([1, 5])
    );
    assert!(folder.kiln("compile a.spv --input-numbers 0=34").err.contains("two varyings one number"));
    for wrong in [
        "--output-numbers 1",
        "--capture 0.xz",
        "--capture 0.x --capture-strides 1,1,1,1,1",
        "--unnormalised-samplers 18",
    ] {
        assert_eq!(folder.kiln(&format!("compile b.spv {wrong}")).status, 2, "{wrong}");
    }
}

#[test]
fn a_vulkan_driver_is_told_what_to_supply() {
    let folder = Folder::new("supplied");
    let text = "#version 430\nlayout(local_size_x = 1) in; uniform sampler2D image; buffer Out { vec4 texel; };
        void main() { texel = textureLod(image, vec2(gl_GlobalInvocationID), 0.0); }";
    folder.write("a.comp", text);
    let values =
        &folder.json("compile a.comp --rat-offsets --ask-for-unnormalised-samplers")["reflection"]["driver_values"];
    let [mask, offset] = [0, 1].map(|at| json!([values[at]["kind"], values[at]["offset"]]));
    assert_eq!([mask, offset], [json!(["unnormalised_samplers", 1340]), json!(["rat_offset", 1376])]);
    let listing = |slots| folder.kiln(&format!("compile a.comp --emit asm --unnormalised-samplers {slots}")).out;
    assert_eq!(["0", "1,2"].map(|slots| listing(slots).contains("unnormalised=xy")), [true, false]);
}
