//! Outputs: gathered as they are stored, and exported at the end with the registers that describe them.

use spirv::BuiltIn;

use super::{Lanes, Selector, require_inside_built_in, unsupported_built_in};
use crate::bounded::Bounded;
use crate::error::{Error, Result};
use crate::ir::{Modes, Op, Record, Stage, Value, Variable, VariableFlags};
use crate::r600::Varying;
use crate::r600::backend::code::Code;
use crate::r600::backend::graph::{Kind, Node};
use crate::r600::backend::source::Src;
use crate::r600::isa::{CfOp, export_base, export_type, export0};
use crate::r600::registers::{MAX_VARYINGS, StageRegisters, db_shader_control, exports_ps, vs_out_cntl, vs_out_config};

const COLOUR_TARGETS: u32 = 8;
const CLIP_AND_CULL_DISTANCES: u32 = 8;

/// What is exported, in the order of the exports.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    #[default]
    Position,
    /// Point size, edge flag, layer and viewport.
    Misc,
    /// Four clip or cull distances.
    Distances(u8),
    Parameter(u8),
    Colour(u8),
    /// Depth, stencil and sample mask.
    Depth,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Output {
    place: Place,
    lanes: Lanes,
    is_integer: bool,
}

impl Output {
    fn export_type(&self) -> u32 {
        match self.place {
            Place::Position | Place::Misc | Place::Distances(_) => export_type::POSITION,
            Place::Parameter(_) => export_type::PARAMETER,
            Place::Colour(_) | Place::Depth => export_type::PIXEL,
        }
    }
}

/// One bit for each lane that is there.
pub(super) fn present(lanes: Lanes) -> u8 {
    lanes.iter().rev().fold(0, |mask, &lane| mask << 1 | u8::from(lane != Src::NONE))
}

impl Selector<'_, '_> {
    /// The output at `place`, which is added in order if it is new.
    fn output(&mut self, place: Place) -> Result<&mut Output> {
        let at = self.outputs.iter().take_while(|output| output.place < place).count();
        if self.outputs.get(at).is_none_or(|output| output.place != place) {
            self.outputs.insert(at, Output { place, ..Output::default() })?;
        }
        Ok(&mut self.outputs[at])
    }

    pub(super) fn store_output(&mut self, store: Value, lanes: Lanes) -> Result<()> {
        let [variable, offset, ..] = self.ir[store].args;
        let offset = self.ir.constant(offset).filter(|_| self.constructs.is_empty());
        let offset =
            offset.ok_or(Error::unsupported("an output that is stored under control flow or at a run-time offset"))?;
        let first = offset as u32 / 4 + u32::from(self.ir.variable(variable).component);
        let is_integer = self.ir.variable(variable).ty().is_int();
        for (lane, dword) in lanes.into_iter().zip(first..).filter(|(lane, _)| *lane != Src::NONE) {
            let (place, channel) = self.place_of_output(variable, dword)?;
            self.set_output(place, channel, lane, is_integer)?;
            // The fragment shader has these only as varyings.
            let (location, channel) = match place {
                Place::Misc if is_integer => (Varying::LAYER_AND_VIEWPORT + channel as u8 % 2, 0),
                Place::Distances(half) if self.ir.variable(variable).built_in() == Some(BuiltIn::ClipDistance) => {
                    (Varying::CLIP_DISTANCES + half, channel)
                }
                _ => continue,
            };
            self.set_output(Place::Parameter(location), channel, lane, is_integer)?;
        }
        Ok(())
    }

    /// Sets one channel of an output, unless nothing takes it.
    #[inline]
    fn set_output(&mut self, place: Place, channel: u32, lane: Src, is_integer: bool) -> Result<()> {
        let is_taken = match place {
            Place::Parameter(location) => self.target.components_read(location.into()) >> channel & 1 != 0,
            Place::Colour(target) => target < self.target.key.exported_colours().unwrap_or(COLOUR_TARGETS as u8),
            // Early tests have already used the depth and the stencil reference. The mask still holds colours back.
            Place::Depth => channel == 2 || !self.ir.info().modes().contains(Modes::EARLY_FRAGMENT_TESTS),
            _ => true,
        };
        if is_taken {
            let output = self.output(place)?;
            (output.lanes[Bounded(channel)], output.is_integer) = (lane, is_integer);
        }
        Ok(())
    }

    /// Where one dword of an output variable goes, and in which channel.
    fn place_of_output(&mut self, variable: Value, dword: u32) -> Result<(Place, u32)> {
        let variable = self.ir.variable(variable);
        let is_vertex = self.ir.stage() == Stage::Vertex;
        if !variable.is(VariableFlags::BUILT_IN) {
            let location = variable.location.get().saturating_add(dword / 4 + u32::from(variable.index));
            return match location {
                _ if is_vertex && location < MAX_VARYINGS as u32 => Ok((Place::Parameter(location as u8), dword % 4)),
                _ if is_vertex => Err(Error::limit(MAX_VARYINGS as u32, "output locations")),
                0..COLOUR_TARGETS if self.is_for_other_blending(variable) => Ok((Place::Colour(u8::MAX), dword % 4)),
                0..COLOUR_TARGETS => Ok((Place::Colour(location as u8), dword % 4)),
                _ => Err(Error::limit(COLOUR_TARGETS, "colour targets")),
            };
        }
        require_inside_built_in(variable.location.get(), dword)?;
        Ok(match (variable.built_in(), is_vertex) {
            (Some(BuiltIn::Position), true) => (Place::Position, dword),
            (Some(BuiltIn::PointSize), true) => (Place::Misc, 0),
            (Some(BuiltIn::Layer), true) => (Place::Misc, 2),
            (Some(BuiltIn::ViewportIndex), true) => (Place::Misc, 3),
            (Some(BuiltIn::ClipDistance), true) => return self.enable_distance(dword, false),
            (Some(BuiltIn::CullDistance), true) => return self.enable_distance(dword, true),
            (Some(BuiltIn::FragDepth), false) => (Place::Depth, 0),
            (Some(BuiltIn::FragStencilRefEXT), false) => (Place::Depth, 1),
            (Some(BuiltIn::SampleMask), false) => (Place::Depth, 2),
            _ => return Err(unsupported_built_in(variable.location.get())),
        })
    }

    /// Whether it is a second source without dual-source blending, or for a second target with it.
    fn is_for_other_blending(&self, output: &Variable) -> bool {
        let key = &self.target.key;
        if key.dual_source { output.location.get() != 0 } else { output.index != 0 && key.colour_targets.is_some() }
    }

    /// How many clip distances there are, up to the last that the shader writes.
    #[cold]
    fn clip_distances(&mut self) -> u32 {
        let ir = self.ir;
        let end = |store: &Record| {
            let [variable, offset, data, _] = store.args;
            let is_clip = store.op() == Op::Store && ir.variable(variable).built_in() == Some(BuiltIn::ClipDistance);
            ir.constant(offset).filter(|_| is_clip).map(|offset| offset as u32 / 4 + ir[data].ty().lanes() as u32)
        };
        *self.clip_distances.get_or_insert_with(|| ir.body().filter_map(|value| end(&ir[value])).max().unwrap_or(0))
    }

    /// The cull distances follow the last clip distance that is written, so that the enable bits tell where each is.
    fn enable_distance(&mut self, element: u32, is_cull: bool) -> Result<(Place, u32)> {
        let index = element + if is_cull { self.clip_distances() } else { 0 };
        if index >= CLIP_AND_CULL_DISTANCES {
            return Err(Error::limit(CLIP_AND_CULL_DISTANCES, "clip and cull distances"));
        } else if let StageRegisters::Vertex(vertex) = &mut self.interface.registers.stage {
            vertex.out_cntl |=
                if is_cull { vs_out_cntl::CULL_DIST_ENA } else { vs_out_cntl::CLIP_DIST_ENA }.put(1 << index);
        }
        Ok((Place::Distances(index as u8 / 4), index % 4))
    }

    pub(super) fn export_outputs(&mut self) -> Result<()> {
        if self.ir.stage() == Stage::Compute {
            return Ok(());
        }
        self.add_compulsory_outputs()?;
        for at in 0..self.outputs.len() {
            let output = &mut self.outputs[at];
            let is_colour = matches!(output.place, Place::Colour(_)) && !output.is_integer;
            if self.target.key.alpha_to_one && is_colour && present(output.lanes) != 0 {
                output.lanes[3] = Src::ONE;
            }
            self.outputs[at].lanes = self.gather(self.outputs[at].lanes);
        }
        self.issue_discard();
        let mut earlier_of_its_type = 0;
        for at in 0..self.outputs.len() {
            let output = self.outputs[at];
            let is_last = self.outputs.get(at + 1).is_none_or(|next| next.export_type() != output.export_type());
            let base = self.describe(&output, earlier_of_its_type)?;
            let word0 =
                export0::ARRAY_BASE.put(base) | export0::TYPE.put(output.export_type()) | export0::ELEM_SIZE.mask();
            let aux = self.add_words([
                word0,
                Code::opcode(if is_last { CfOp::ExportDone } else { CfOp::Export }, self.generation),
                0,
            ]);
            self.add(Node { src: output.lanes, aux, ..Node::new(Kind::Export) });
            earlier_of_its_type = if is_last { 0 } else { earlier_of_its_type + 1 };
        }
        self.describe_depth_test()
    }

    /// The chip hangs without a position and a parameter, without any pixel export, or with a gap in the colours.
    /// Mesa exports a colour even beside a depth.
    fn add_compulsory_outputs(&mut self) -> Result<()> {
        if self.ir.stage() == Stage::Vertex {
            if !self.outputs.last().is_some_and(|last| matches!(last.place, Place::Parameter(_))) {
                self.output(Place::Parameter(0))?;
            }
            return self.output(Place::Position).map(drop);
        }
        let highest = self
            .outputs
            .iter()
            .rev()
            .find_map(|output| if let Place::Colour(target) = output.place { Some(target) } else { None });
        let targets = self.target.key.exported_colours().or(highest.map(|highest| highest + 1)).unwrap_or(0).max(1);
        if u32::from(targets) > COLOUR_TARGETS {
            return Err(Error::limit(COLOUR_TARGETS, "colour targets"));
        }
        (0..targets).try_for_each(|target| self.output(Place::Colour(target)).map(drop))
    }

    /// Tells the driver of an export, and gives its base. `earlier` counts the exports of its type before it.
    fn describe(&mut self, output: &Output, earlier: u32) -> Result<u32> {
        let components = present(output.lanes);
        let mut varying =
            Varying { components, slot: earlier as u8, is_integer: output.is_integer, ..Varying::default() };
        match (&mut self.interface.registers.stage, output.place) {
            (StageRegisters::Vertex(vertex), Place::Parameter(location)) => {
                let semantic = if components == 0 { 0 } else { self.target.abi.conventions().semantic(location) };
                *vertex.out_ids.get_mut(earlier as usize).ok_or(Error::limit(MAX_VARYINGS as u32, "varyings"))? =
                    semantic;
                vertex.out_config = vs_out_config::VS_EXPORT_COUNT.put(earlier);
                varying = Varying { location, semantic, ..varying };
            }
            (StageRegisters::Vertex(vertex), place) => {
                use vs_out_cntl::*;
                let [size, _, layer, viewport] = output.lanes.map(|lane| lane != Src::NONE);
                vertex.out_cntl |= match place {
                    Place::Misc => {
                        VS_OUT_MISC_VEC_ENA.mask()
                            | USE_VTX_POINT_SIZE.flag(size)
                            | USE_VTX_RENDER_TARGET_INDX.flag(layer)
                            | USE_VTX_VIEWPORT_INDX.flag(viewport)
                    }
                    Place::Distances(0) => VS_OUT_CCDIST0_VEC_ENA.mask(),
                    Place::Distances(_) => VS_OUT_CCDIST1_VEC_ENA.mask(),
                    _ => 0,
                };
                return Ok(export_base::POSITION + earlier);
            }
            (StageRegisters::Pixel(pixel), Place::Colour(location)) => {
                pixel.exports = exports_ps::EXPORT_COLORS.put(earlier + 1);
                pixel.cb_shader_mask |= 0xF << (4 * (location & 7));
                varying.location = location;
            }
            (StageRegisters::Pixel(pixel), _) => {
                use db_shader_control::*;
                let [depth, stencil, mask, _] = output.lanes.map(|lane| lane != Src::NONE);
                pixel.exports |= exports_ps::EXPORT_Z.mask();
                pixel.db_shader_control |=
                    Z_EXPORT_ENABLE.flag(depth) | STENCIL_EXPORT_ENABLE.flag(stencil) | MASK_EXPORT_ENABLE.flag(mask);
                return Ok(export_base::DEPTH);
            }
            (StageRegisters::Compute(_), _) => {}
        }
        if components != 0 {
            self.interface.outputs.push(varying)?;
        }
        Ok(earlier)
    }

    fn describe_depth_test(&mut self) -> Result<()> {
        const LATE: u32 = 0;
        /// The Z_ORDER that tests early where the shader allows it, and otherwise late.
        const EARLY_THEN_LATE: u32 = 1;
        let (modes, generation) = (self.ir.info().modes(), self.generation);
        if let StageRegisters::Pixel(pixel) = &mut self.interface.registers.stage {
            let promise =
                u32::from(modes.contains(Modes::DEPTH_LESS)) | u32::from(modes.contains(Modes::DEPTH_GREATER)) << 1;
            // DEPTH_BEFORE_SHADER forces early tests. Without it they are late if the shader can change the coverage.
            let is_early = modes.contains(Modes::EARLY_FRAGMENT_TESTS);
            let changes_coverage = db_shader_control::KILL_ENABLE.mask() | db_shader_control::MASK_EXPORT_ENABLE.mask();
            if is_early && !generation.is_evergreen_or_later() && pixel.db_shader_control & changes_coverage != 0 {
                return Err(Error::unsupported("EarlyFragmentTests with a discard or a sample mask before Evergreen"));
            }
            // Without early tests, a shader that writes memory must run for the pixels that fail too.
            let runs_for_all = self.writes_memory && !is_early;
            pixel.db_shader_control |=
                db_shader_control::Z_ORDER.put(if self.writes_memory { LATE } else { EARLY_THEN_LATE })
                    | db_shader_control::DEPTH_BEFORE_SHADER.on(generation).flag(is_early)
                    | db_shader_control::EXEC_ON_HIER_FAIL.on(generation).flag(runs_for_all)
                    | db_shader_control::EXEC_ON_NOOP.on(generation).flag(self.writes_memory && is_early)
                    | db_shader_control::CONSERVATIVE_Z_EXPORT.on(generation).put(promise);
        }
        Ok(())
    }
}
