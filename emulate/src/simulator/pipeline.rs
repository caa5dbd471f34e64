//! A draw, from its vertices to the rasteriser's input, routed by the registers alone.
//!
//! The caller names the domain points, or brings a tessellator that makes them from the factors.

use std::collections::BTreeMap;
use std::ops::Range;

use shaderkiln::r600::registers::{
    PipelineRegisters, StageRegisters, gs_instance_cnt, gs_mode, lds_alloc, ls_hs_config, shader_stages_en, tf_param,
};

use super::launch::UNSUPPLIED;
use super::rings::UNSENT;
use super::stages::{DomainPoint, GeometryInput};
use super::{Emission, Fault, FaultKind, Invocation, Stage, Value, Vertex};

/// Gives the domain points of a patch from VGT_TF_PARAM and its factors.
pub type Tessellate = fn(u32, &[Value]) -> Vec<[u32; 2]>;

/// The stages of a draw.
#[derive(Debug)]
#[non_exhaustive]
pub struct Draw {
    /// What says which stages there are, and how they are joined.
    pub registers: PipelineRegisters,
    /// In order: LS and HS if there is tessellation; then VS, or ES, GS and the copy shader.
    pub stages: Vec<Stage>,
    /// The bits of u and v at which each patch is evaluated. Each run of one, two or three is a primitive.
    pub domain_points: Vec<[u32; 2]>,
    /// What takes the place of `domain_points`.
    pub tessellator: Option<Tessellate>,
    /// Whether the primitives come from a triangle strip with adjacency, so that the odd ones arrive rotated.
    pub is_strip_with_adjacency: bool,
}

/// A point, line, triangle or patch that is drawn.
#[derive(Clone, Debug, Default)]
pub struct Primitive {
    /// Its id.
    pub id: u32,
    /// Its vertices, adjacent ones included, in the order that the API gives a shader.
    pub vertices: Vec<Vertex>,
}

/// What became of one primitive.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Drawn {
    /// A patch's factors, in the hardware's order.
    pub factors: Vec<Value>,
    /// For each run of a geometry shader, by input primitive and then by instance, what it emitted. Without one there
    /// is a single run, of the vertices or the domain points.
    pub runs: Vec<Vec<Emission>>,
}

const MISMATCH: FaultKind = FaultKind::WrongStage;

/// The vertices that the stage before a geometry shader or the rasteriser has made of one primitive.
struct Shaded {
    id: u32,
    factors: Vec<Value>,
    vertices: Vec<Invocation>,
}

impl Draw {
    /// A draw with no domain points.
    pub fn new(registers: PipelineRegisters, stages: Vec<Stage>) -> Self {
        Self { registers, stages, domain_points: Vec::new(), tessellator: None, is_strip_with_adjacency: false }
    }

    /// Runs `primitives`, as many to a wave as the hardware would take.
    pub fn run(&mut self, primitives: &[Primitive]) -> Result<Vec<Drawn>, Fault> {
        let (is_tessellated, has_geometry) = self.route().ok_or(MISMATCH.at(0))?;
        let shaded = if is_tessellated { self.tessellate(primitives)? } else { self.shade(primitives)? };
        if has_geometry {
            return self.amplify(&shaded, is_tessellated);
        }
        let vertex = |shaded| Emission::Vertex { stream: 0, ring: Vec::new(), shaded: Box::new(shaded) };
        let drawn =
            |each: Shaded| Drawn { factors: each.factors, runs: vec![each.vertices.into_iter().map(vertex).collect()] };
        Ok(shaded.into_iter().map(drawn).collect())
    }

    /// Whether there are tessellation and a geometry shader, if the registers and the stages agree on that.
    fn route(&self) -> Option<(bool, bool)> {
        use StageRegisters::*;
        use shader_stages_en::*;
        let stages: Vec<_> = self.stages.iter().map(Stage::registers).collect();
        let (is_tessellated, has_geometry, enables) = match stages[..] {
            [Vertex(_)] => (false, false, 0),
            [Export(_), Geometry(_), Vertex(_)] => (false, true, ES_EN.put(2) | GS_EN.put(1) | VS_EN.put(2)),
            [Local(_), Hull(_), Vertex(_)] => (true, false, VS_EN.put(1)),
            [Local(_), Hull(_), Export(_), Geometry(_), Vertex(_)] => {
                (true, true, ES_EN.put(1) | GS_EN.put(1) | VS_EN.put(2))
            }
            _ => return None,
        };
        let enables = enables | LS_EN.flag(is_tessellated) | HS_EN.flag(is_tessellated);
        let is_enabled = match self.registers.chip.generation().is_evergreen_or_later() {
            true => self.registers.shader_stages_en == enables,
            false => !is_tessellated,
        };
        (is_enabled && has_geometry == (gs_mode::MODE.get(self.registers.gs_mode) == 3))
            .then_some((is_tessellated, has_geometry))
    }

    fn shade(&mut self, primitives: &[Primitive]) -> Result<Vec<Shaded>, Fault> {
        let has_ids = gs_mode::MODE.get(self.registers.gs_mode) == 1 && self.registers.primitive_id_en != 0;
        let ids = primitives.iter().filter(|_| has_ids).flat_map(|each| vec![each.id; each.vertices.len()]);
        let shaded = self.stages[0].shade_vertices(&vertices_of(primitives), &Vec::from_iter(ids), &mut Vec::new())?;
        let mut shaded = shaded.into_iter();
        let own = |each: &Primitive| Shaded {
            id: each.id,
            factors: Vec::new(),
            vertices: shaded.by_ref().take(each.vertices.len()).collect(),
        };
        Ok(primitives.iter().map(own).collect())
    }

    fn tessellate(&mut self, primitives: &[Primitive]) -> Result<Vec<Shaded>, Fault> {
        use ls_hs_config::*;
        let [patches, inputs, outputs] =
            [NUM_PATCHES, HS_NUM_INPUT_CP, HS_NUM_OUTPUT_CP].map(|field| field.get(self.registers.ls_hs_config));
        let is_whole = |patch: &Primitive| patch.vertices.len() == inputs as usize;
        let factors = [2, 4, 6].get(tf_param::TYPE.get(self.registers.tf_param) as usize);
        let is_sound = patches * inputs * outputs != 0 && primitives.iter().all(is_whole);
        let &factors = factors.filter(|_| is_sound).ok_or(MISMATCH.at(0))?;
        let mut shaded = Vec::new();
        for group in primitives.chunks(patches as usize) {
            let lds = &mut vec![UNSENT; lds_alloc::SIZE.get(self.registers.lds_alloc) as usize];
            let ids: Vec<_> = group.iter().map(|patch| patch.id).collect();
            self.stages[0].shade_vertices(&vertices_of(group), &[], lds)?;
            let factors = self.stages[1].control(&ids, outputs, factors, lds)?;
            let domain = |factors: &Vec<_>| match self.tessellator {
                Some(tessellate) => tessellate(self.registers.tf_param, factors),
                None => self.domain_points.clone(),
            };
            let domains: Vec<_> = factors.iter().map(domain).collect();
            // A tessellator's primitives share their vertices, each of which is evaluated once.
            let (mut points, mut known) = (Vec::new(), BTreeMap::new());
            let mut place_of = |point: DomainPoint| {
                let key = (point.patch, point.coordinates, self.tessellator.is_none().then_some(points.len()));
                *known.entry(key).or_insert_with(|| {
                    points.push(point);
                    points.len() - 1
                })
            };
            let places = (0..).zip(&ids).zip(domains).map(|((patch, &primitive), domain)| {
                Vec::from_iter(
                    domain.into_iter().map(|coordinates| place_of(DomainPoint { coordinates, patch, primitive })),
                )
            });
            let places: Vec<_> = places.collect();
            let vertices = self.stages[2].evaluate(&points, lds)?;
            for ((id, factors), places) in ids.into_iter().zip(factors).zip(places) {
                shaded.push(Shaded { id, factors, vertices: places.iter().map(|&at| vertices[at].clone()).collect() });
            }
        }
        Ok(shaded)
    }

    fn amplify(&mut self, shaded: &[Shaded], is_tessellated: bool) -> Result<Vec<Drawn>, Fault> {
        let [.., geometry, copy] = &mut self.stages[..] else { return Err(MISMATCH.at(0)) };
        let StageRegisters::Geometry(registers) = geometry.registers() else { return Err(MISMATCH.at(0)) };
        // Each mode keeps the cuts of twice as many vertices as the one before.
        if registers.max_vert_out > 1024 >> gs_mode::CUT_MODE.get(self.registers.gs_mode) {
            return Err(FaultKind::TooManyVertices.at(0));
        }
        let is_instanced = gs_instance_cnt::ENABLE.is_set(registers.instance_cnt)
            && self.registers.chip.generation().is_evergreen_or_later();
        let instances = if is_instanced { gs_instance_cnt::CNT.get(registers.instance_cnt) } else { 1 };
        let (mut inputs, mut runs) = (Vec::new(), Vec::<Range<usize>>::new());
        for each in shaded {
            let (first, topology) = (inputs.len(), tf_param::TOPOLOGY.get(self.registers.tf_param) as usize);
            let corners = if is_tessellated { topology.min(2) + 1 } else { each.vertices.len().max(1) };
            for vertices in each.vertices.chunks_exact(corners) {
                inputs.extend((0..instances).map(|instance| GeometryInput {
                    vertices: vertices.iter().map(|vertex| vertex.ring.as_slice()).collect(),
                    primitive: if self.registers.primitive_id_en != 0 { Ok(each.id) } else { UNSUPPLIED },
                    instance,
                    is_rotated: self.is_strip_with_adjacency && corners == 6 && each.id % 2 == 1,
                }));
            }
            runs.push(first..inputs.len());
        }
        let mut emitted = geometry.amplify(copy, &inputs)?.into_iter();
        let drawn = |(each, runs): (&Shaded, Range<usize>)| Drawn {
            factors: each.factors.clone(),
            runs: emitted.by_ref().take(runs.len()).collect(),
        };
        Ok(shaded.iter().zip(runs).map(drawn).collect())
    }
}

fn vertices_of(primitives: &[Primitive]) -> Vec<Vertex> {
    primitives.iter().flat_map(|primitive| primitive.vertices.iter().cloned()).collect()
}
