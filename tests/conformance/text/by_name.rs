//! Carries a case from a module to the text that it was made from, and the outcomes back.
//!
//! glslang and the front end choose their own locations, bindings and offsets for what has none, so only names agree.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use kiln_emulate::{Binding, BoundBuffer, Case, FIRST_BUILT_IN, Invocation, Outcome};
use shaderkiln::ir::{Declaration, Ir, Layout, LayoutKind, Space, VariableFlags};
use spirv::BuiltIn;

const LOOSE_UNIFORMS: &str = "gl_DefaultUniformBlock";
/// glslang turns OpenGL's numbers into Vulkan's.
const RENAMED: [[BuiltIn; 2]; 2] =
    [[BuiltIn::VertexIndex, BuiltIn::VertexId], [BuiltIn::InstanceIndex, BuiltIn::InstanceId]];

/// Where each thing of a shader is, by its name.
#[derive(Default)]
pub struct Interface {
    /// The words of each loose uniform's vectors, in their block.
    loose: BTreeMap<String, (Binding, Range<usize>)>,
    buffers: BTreeMap<String, Binding>,
    textures: BTreeMap<String, Binding>,
    built_ins: Vec<u32>,
    /// The first location of each, and how many it takes.
    pub inputs: BTreeMap<String, Range<u32>>,
    pub outputs: BTreeMap<String, Range<u32>>,
}

/// Undoes the corpus's upgrade, which renames fixed-function state and words that became keywords.
fn original_name(name: &[u8]) -> String {
    let name = String::from_utf8_lossy(name).replace("legacy_", "gl_");
    match name.as_str() {
        "gl_FrontColor" | "gl_FrontSecondaryColor" => name.replace("Front", ""),
        // Text that tests `__VERSION__` declares this for itself once it is upgraded.
        "FragColor" => "gl_FragColor".into(),
        _ => name.trim_end_matches('_').into(),
    }
}

/// Members of different blocks may share a name. They come in the same order.
fn add<T>(table: &mut BTreeMap<String, T>, mut name: String, place: T) {
    while table.contains_key(&name) {
        name.push('\'');
    }
    table.insert(name, place);
}

impl Interface {
    pub fn of(ir: &Ir) -> Self {
        let mut all = Self::default();
        for (value, variable) in ir.declarations() {
            let (name, Declaration { set, binding, .. }) = (original_name(variable.name), variable);
            let at = Binding { set, binding, element: 0 };
            let is_loose = |block: &Layout| [variable.name, block.name()].contains(&LOOSE_UNIFORMS.as_bytes());
            match (variable.space, ir.layout(value).filter(is_loose)) {
                _ if variable.flags.contains(VariableFlags::BUILT_IN) => all.built_ins.push(variable.location),
                // glslang makes a block of the counters at each binding.
                _ if variable.flags.contains(VariableFlags::COUNTER) => {
                    all.buffers.insert(format!("gl_AtomicCounterBlock_{binding}"), at);
                }
                (Space::Uniform, Some(block)) => all.add_loose(String::new(), block, at, 0),
                (Space::Uniform | Space::Global, _) => {
                    add(&mut all.buffers, ir.layout(value).map_or(name, |block| original_name(block.name())), at);
                }
                (Space::Opaque, _) => add(&mut all.textures, name, at),
                (Space::Input, _) => add(&mut all.inputs, name, variable.locations()),
                (Space::Output, _) => add(&mut all.outputs, name, variable.locations()),
                _ => {}
            }
        }
        all
    }

    fn add_loose(&mut self, path: String, part: Layout, at: Binding, offset: u32) {
        let each = |count| (0..count).map(|index| (format!("{path}[{index}]"), offset + index * part.stride()));
        let mut add_vector = |(path, offset): (String, u32), bytes: u32| {
            self.loose.insert(path, (at, offset as usize / 4..(offset + bytes) as usize / 4));
        };
        match part.kind() {
            LayoutKind::Vector => add_vector((path, offset), part.ty().bytes()),
            LayoutKind::Matrix if part.is_row_major() => {
                let bytes = part.ty().scalar().bytes() * part.count();
                each(part.ty().lanes() as u32).for_each(|(path, offset)| add_vector((path + " row", offset), bytes));
            }
            LayoutKind::Matrix => each(part.count()).for_each(|column| add_vector(column, part.ty().bytes())),
            LayoutKind::Array => {
                let element = part.children().next().unwrap();
                each(part.count()).for_each(|(path, offset)| self.add_loose(path, element, at, offset));
            }
            _ => part.children().for_each(|member| {
                self.add_loose(
                    format!("{path}.{}", original_name(member.name())),
                    member,
                    at,
                    offset + member.offset(),
                );
            }),
        }
    }
}

/// Where a location of `from` is in `to`. Built-ins stay where they are.
fn moved(location: u32, from: &BTreeMap<String, Range<u32>>, to: &BTreeMap<String, Range<u32>>) -> Option<u32> {
    let in_other =
        |(name, own): (_, &Range<u32>)| to.get(name)?.clone().nth(own.clone().position(|it| it == location)?);
    if location >= FIRST_BUILT_IN { Some(location) } else { from.iter().find_map(in_other) }
}

/// The same for a binding, or an element of an array that starts at one.
fn rebound(at: Binding, from: &BTreeMap<String, Binding>, to: &BTreeMap<String, Binding>) -> Option<Binding> {
    let (name, _) = from.iter().find(|(_, own)| (own.set, own.binding) == (at.set, at.binding))?;
    Some(Binding { element: at.element, ..*to.get(name)? })
}

/// `stages` has the interfaces of each module and of its text. The first stage takes the inputs.
pub fn case_for_text(case: &Case, stages: &[[Interface; 2]]) -> Result<Case> {
    let mut carried = case.clone();
    for (own, given) in carried.invocations.iter_mut().zip(&case.invocations) {
        (own.buffers, own.textures) = (Vec::new(), Vec::new());
        stages.iter().try_for_each(|stage| add_resources(own, given, stage))?;
        own.buffers.sort_by_key(|buffer| buffer.at);
        own.buffers.dedup();
        let clash = own.buffers.array_windows().find(|[one, next]| one.at == next.at);
        ensure!(clash.is_none(), "two stages have different buffers at one binding");
        let [module, text] = &stages[0];
        for [from, to] in RENAMED.into_iter().filter(|&[_, to]| text.built_ins.contains(&(to as u32))) {
            let words = own.built_ins.remove(&format!("{from:?}"));
            own.built_ins.extend(words.map(|words| (format!("{to:?}"), words)));
            let of_vertices = own.inputs.iter_mut().filter(|input| input.location == FIRST_BUILT_IN + from as u32);
            of_vertices.for_each(|input| input.location = FIRST_BUILT_IN + to as u32);
        }
        own.inputs.retain_mut(|input| {
            moved(input.location, &module.inputs, &text.inputs).map(|to| input.location = to).is_some()
        });
    }
    Ok(carried)
}

fn add_resources(own: &mut Invocation, given: &Invocation, [module, text]: &[Interface; 2]) -> Result<()> {
    let mut loose = BoundBuffer::default();
    for (name, (at, words)) in &text.loose {
        let Some((from, source)) = module.loose.get(name) else { continue };
        let buffer =
            given.buffers.iter().find(|buffer| buffer.at == *from).context("the case has no loose uniforms")?;
        ensure!(source.len() == words.len(), "{name} has another type");
        loose.at = *at;
        loose.words.resize(loose.words.len().max(words.end.next_multiple_of(4)), 0);
        loose.words[words.clone()].copy_from_slice(&buffer.words[source.clone()]);
    }
    own.buffers.extend(Some(loose).filter(|loose| !loose.words.is_empty()));
    for buffer in &given.buffers {
        own.buffers
            .extend(rebound(buffer.at, &module.buffers, &text.buffers).map(|at| BoundBuffer { at, ..buffer.clone() }));
    }
    for mut texture in given.textures.iter().cloned() {
        if let Some(at) = rebound(texture.at, &module.textures, &text.textures) {
            texture.at = at;
            own.textures.push(texture);
        }
    }
    Ok(())
}

/// Where the text has the output that a case's expectations are about.
pub fn output_of_text(location: u32, [module, text]: &[Interface; 2]) -> Result<u32> {
    moved(location, &module.outputs, &text.outputs).context("the text lacks the output")
}

/// Compares the text's outcomes with the module's. `varyings` are the module's and the text's names for the outputs.
pub fn admit(
    wanted: &[Outcome],
    mut got: Vec<Outcome>,
    stages: &[[Interface; 2]],
    [of_module, of_text]: [&BTreeMap<String, Range<u32>>; 2],
    tolerance: f32,
) -> Result<()> {
    for (got, wanted) in got.iter_mut().zip(wanted) {
        // Only the text has the outputs that the upgrade made private, such as the back's colours.
        got.outputs
            .retain_mut(|output| moved(output.location, of_text, of_module).map(|to| output.location = to).is_some());
        let in_text = |at| stages.iter().find_map(|[module, text]| rebound(at, &module.buffers, &text.buffers));
        let own = std::mem::replace(&mut got.buffers, wanted.buffers.clone());
        for buffer in &mut got.buffers {
            if let Some(own) = own.iter().find(|own| Some(own.at) == in_text(buffer.at)) {
                buffer.words.clone_from(&own.words);
            }
        }
    }
    Outcome::all_admit(wanted, &got, tolerance).map_err(anyhow::Error::msg)
}
