//! A program's registers and interface, as JSON and as lines for a person.

use serde_json::{Map, Value, json};
use shaderkiln::ir::{Ir, Layout, LayoutKind, Space, Stage, VariableFlags};
use shaderkiln::r600::registers::{Patches, PipelineRegisters, Register, StageRegisters};
use shaderkiln::r600::{Binding, BindingKind, Program, Registers, Varying};

/// Something of each register, by AMD's name for it.
fn by_name(registers: &Registers, part: impl Fn(Register) -> Value) -> Map<String, Value> {
    let mut parts = Map::new();
    registers.for_each(|register| {
        let name = register.index.map_or(register.name.into(), |index| format!("{}_{index}", register.name));
        parts.insert(name, part(register));
    });
    parts
}

pub fn registers(registers: &Registers) -> Map<String, Value> {
    by_name(registers, |register| register.value.into())
}

/// As comments, for the head of a listing.
pub fn listed(of: &Registers) -> String {
    registers(of)
        .iter()
        .map(|(name, word)| format!("; {name} = {:#010x}\n", word.as_u64().unwrap_or_default()))
        .collect()
}

pub fn register_fields(registers: &Registers) -> Map<String, Value> {
    by_name(registers, |register| register.fields().collect())
}

pub fn register_addresses(registers: &Registers) -> Map<String, Value> {
    by_name(registers, |register| register.address.into())
}

pub fn register_masks(registers: &Registers) -> Map<String, Value> {
    by_name(registers, |register| register.mask.into())
}

fn text(name: &[u8]) -> String {
    String::from_utf8_lossy(name).into_owned()
}

/// A block without a name of its own goes by that of its type.
fn binding_name(ir: Option<&Ir>, binding: &Binding) -> String {
    let Some(ir) = ir.filter(|_| binding.kind != BindingKind::DriverValues) else {
        return "the driver's values".into();
    };
    match (ir.name(binding.variable), ir.layout(binding.variable)) {
        ([], Some(layout)) => text(layout.name()),
        (name, _) => text(name),
    }
}

fn varying_name(ir: Option<&Ir>, space: Space, varying: &Varying) -> String {
    const BUILT_INS: [&str; (Varying::PATCH - Varying::PRIMITIVE_ID) as usize] =
        ["PrimitiveId", "CullDistance", "CullDistance", "Position", "PointSize", "TessLevelOuter", "TessLevelInner"];
    if let Some(&name) = BUILT_INS.get(usize::from(varying.location.wrapping_sub(Varying::PRIMITIVE_ID))) {
        return name.into();
    }
    let (Some(ir), of_patch) = (ir, varying.location.checked_sub(Varying::PATCH)) else { return String::new() };
    let mut variables = ir.declarations().filter(|(_, variable)| {
        variable.space == space && variable.flags.contains(VariableFlags::PATCH) == of_patch.is_some()
    });
    let found = variables.find(|(_, it)| it.locations().contains(&of_patch.unwrap_or(varying.location).into()));
    found.map(|(value, _)| text(ir.name(value))).unwrap_or_default()
}

fn hardware_stage(registers: &Registers) -> &'static str {
    match registers.stage {
        StageRegisters::Vertex(_) => "VS",
        StageRegisters::Pixel(_) => "PS",
        StageRegisters::Export(_) => "ES",
        StageRegisters::Geometry(_) => "GS",
        StageRegisters::Local(_) => "LS",
        StageRegisters::Hull(_) => "HS",
        _ => "CS",
    }
}

/// Its JSON, and unless all is zero its lines for a person.
pub fn pipeline(registers: &PipelineRegisters, patches: Option<Patches>) -> (Value, String) {
    let (mut json, mut lines) = (json!({}), String::new());
    registers.for_each(|register| {
        json["registers"][register.name] = register.value.into();
        json["register_fields"][register.name] = register.fields().collect();
        json["register_addresses"][register.name] = register.address.into();
        if register.value != 0 {
            lines += &format!("  {} = {:#x}\n", register.name, register.value);
        }
    });
    if let Some(patches) = patches {
        (json["patch_vertices"], json["patch_layout"]) = (patches.vertices.into(), json!(registers.patch_layout));
    }
    let drawn = patches.map(|patches| format!(", with patches of {} vertices", patches.vertices)).unwrap_or_default();
    (json, if lines.is_empty() { lines } else { format!("the pipeline{drawn}\n{lines}") })
}

/// The slots that count.
fn slots(program: &Program, binding: &Binding) -> Vec<(&'static str, u16)> {
    let (kind, is_in_file) = (binding.kind, binding.kind.is_block() && program.registers.constant_file);
    let is_counter = kind == BindingKind::AtomicCounters;
    let all = [
        ("bank", binding.bank.into(), kind.is_block() && !is_in_file),
        ("offset", binding.offset, is_in_file || is_counter || binding.offset != 0),
        ("counter", binding.counter, is_counter),
        ("resource", binding.resource.into(), kind.has_resource() && !is_in_file),
        ("sampler", binding.sampler.into(), kind.has_sampler()),
        ("rat", binding.rat.into(), kind.is_storage() && (binding.is_written || binding.has_returns)),
        ("returns", binding.return_resource.into(), binding.has_returns),
    ];
    all.into_iter().filter_map(|(name, slot, counts)| counts.then_some((name, slot))).collect()
}

fn part(layout: Layout) -> Value {
    let mut json = json!({ "name": text(layout.name()), "kind": layout.kind().name(), "offset": layout.offset() });
    match layout.kind() {
        LayoutKind::Struct => json["members"] = layout.children().map(part).collect(),
        LayoutKind::Array => json["element"] = layout.children().next().map(part).into(),
        _ => json["type"] = layout.ty().to_string().into(),
    }
    if matches!(layout.kind(), LayoutKind::Array | LayoutKind::Matrix) {
        (json["count"], json["stride"]) = (layout.count().into(), layout.stride().into());
    }
    if layout.kind() == LayoutKind::Vector && !layout.ty().is_float() {
        (json["signed"], json["bool"]) = (layout.is_signed().into(), layout.is_bool().into());
    }
    if layout.kind() == LayoutKind::Matrix {
        json["row_major"] = layout.is_row_major().into();
    }
    json
}

/// What a driver puts at the start of a uniform block, if that has initialisers.
pub fn initial_words(ir: &Ir, block: shaderkiln::ir::Value) -> Option<Value> {
    let words = ir.initial_bytes(block).as_chunks().0;
    (!words.is_empty()).then(|| words.iter().map(|&word| u32::from_le_bytes(word)).collect())
}

/// The default control shader has no `ir`.
pub fn interface(program: &Program, ir: Option<&Ir>) -> Value {
    let binding = |binding: &Binding| {
        let mut json = json!({
            "name": binding_name(ir, binding), "kind": binding.kind, "set": binding.set, "binding": binding.binding,
            "count": binding.count, "used": binding.is_used, "written": binding.is_written, "bytes": binding.bytes,
            "uncached": binding.is_uncached,
        });
        slots(program, binding).into_iter().for_each(|(kind, slot)| json[kind] = slot.into());
        if let Some(layout) = ir.and_then(|ir| ir.layout(binding.variable)) {
            json["members"] = layout.children().map(part).collect();
        }
        if let Some(words) = ir.and_then(|ir| initial_words(ir, binding.variable)) {
            json["initial_words"] = words;
        }
        json
    };
    let varyings = |space, varyings: &[Varying]| {
        let named = varyings.iter().map(|varying| (json!(varying), varying_name(ir, space, varying)));
        named
            .map(|(mut json, name)| {
                json["name"] = name.into();
                json
            })
            .collect::<Value>()
    };
    json!({
        "stage": ir.map_or(Stage::TessellationControl, Ir::stage).name(),
        "hardware_stage": hardware_stage(&program.registers),
        "bindings": program.bindings.iter().map(binding).collect::<Value>(),
        "inputs": varyings(Space::Input, program.inputs),
        "outputs": varyings(Space::Output, program.outputs),
        "packed_inputs": program.has_packed_inputs,
        "driver_values": program.driver_values,
        "per_sample_shading": program.per_sample_shading,
        "scratch_dwords": program.registers.scratch_dwords,
        "lds_dwords": program.registers.lds_dwords(),
    })
}

/// Names are quoted, so that whatever they hold stays text.
pub fn lines(program: &Program, ir: Option<&Ir>) -> Vec<String> {
    let bindings = program.bindings.iter().filter(|binding| binding.is_used).map(|binding| {
        let slots = slots(program, binding).into_iter().map(|(kind, slot)| format!("{kind} {slot}"));
        let slots: Vec<_> = slots.chain(binding.is_uncached.then(|| "uncached".into())).collect();
        format!("binding    {}.{} {:?}: {}", binding.set, binding.binding, binding_name(ir, binding), slots.join(", "))
    });
    let varyings = [("inputs ", Space::Input, program.inputs), ("outputs", Space::Output, program.outputs)];
    let varyings =
        varyings.into_iter().filter(|(.., varyings)| !varyings.is_empty()).map(|(title, space, varyings)| {
            let named: Vec<_> =
                varyings.iter().map(|each| format!("{} {:?}", each.location, varying_name(ir, space, each))).collect();
            format!("{title}    {}", named.join(", "))
        });
    let driver_values =
        program.driver_values.iter().map(|value| format!("supply     {:?} at byte {}", value.kind, value.offset));
    let shading = program.per_sample_shading.then(|| "shading    for each sample".into());
    let strides = match program.copy_shader.map_or(program.registers, |copy| copy.registers).stage {
        StageRegisters::Vertex(vertex) => vertex.stream_out.strides,
        _ => Default::default(),
    };
    let buffers = strides.into_iter().zip(0..).filter(|&(stride, _)| stride != 0);
    let captures = buffers.map(|(stride, buffer)| format!("captures   buffer {buffer}: {stride} dwords a vertex"));
    bindings.chain(driver_values).chain(varyings).chain(captures).chain(shading).collect()
}
