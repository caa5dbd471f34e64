//! The rules for inputs, outputs and uniforms.

use super::Parser;
use super::layouts::MISPLACED;
use super::qualifiers::{INTERPOLATIONS, Qualifiers};
use crate::bounded::Bounded;
use crate::error::{Error, Result};
use crate::glsl::built_ins::variables::Becomes;
use crate::glsl::diagnostic::Subject;
use crate::glsl::dialect::Feature;
use crate::glsl::qualifiers::{Given, Layout, MEMORY, Number, Storage};
use crate::glsl::types::{Base, Contents, Sizing, Ty};
use crate::glsl::unit::{Marks, Variable, require};
use crate::glsl::words::Keyword;
use crate::ir::{Dim, Stage, VariableFlags};

const MAX_COUNTER_BINDINGS: u32 = 256;
const COUNTER_BYTES: u32 = 4;

impl Parser<'_, '_, '_, '_> {
    /// Checks a variable that is not a block, and fills in the rest of its description.
    pub(super) fn describe_interface(&mut self, variable: &mut Variable, qualifiers: &Qualifiers) -> Result<()> {
        let mut layout = qualifiers.layout;
        require(variable.storage != Storage::Buffer, "a buffer variable must be in a block")?;
        if variable.storage == Storage::Uniform {
            self.check_uniform(variable.ty, qualifiers, &mut layout)?;
        } else {
            let is_old = qualifiers.has(Keyword::Varying) && self.has(Feature::Glsl130) && !self.has(Feature::Shader4);
            require(
                !is_old || !qualifiers.has_any(INTERPOLATIONS),
                "an interpolation qualifier goes with `in` or `out`",
            )?;
            let each = self.mark_per_vertex(variable)?;
            self.check_varying(each, variable.storage, qualifiers, &mut layout)?;
            require(layout.has(Number::Location) || !layout.has(Number::Component), "a component needs a location")?;
        }
        variable.marks.set(Marks::READ_ONLY, variable.storage != Storage::Out);
        self.unit.add_layout(&layout).map(|id| variable.layout = id)
    }

    fn check_uniform(&mut self, ty: Ty, qualifiers: &Qualifiers, layout: &mut Layout) -> Result<()> {
        use Number::*;
        let (contents, opaque) = (self.unit.types.contents(ty), self.unit.types.innermost(ty).opaque());
        let mut allowed =
            if self.has(Feature::UniformLocations) { const { Given::of(&[Location]) } } else { Given::empty() };
        match opaque {
            None => require(!contents.contains(Contents::COUNTER), "an atomic counter cannot be in a struct")?,
            Some(_) if contents.contains(Contents::COUNTER) => allowed = const { Given::of(&[Binding, Offset]) },
            Some(image) if image.dim == Dim::Subpass => {
                require(self.unit.stage == Stage::Fragment, "only a fragment shader has the inputs of a subpass")?;
                require(layout.has(InputAttachment), "it needs an `input_attachment_index`")?;
                allowed = const { Given::of(&[Binding, Set, InputAttachment]) };
            }
            Some(image) if contents.contains(Contents::IMAGE) => {
                let texel = layout.get(Format).map(|format| match format {
                    ..=20 => Base::Float,
                    21..=29 => Base::Int,
                    _ => Base::Uint,
                });
                require(
                    texel.map_or(!self.unit.dialect.is_es, |texel| texel == image.texel),
                    "the image needs a format that suits its type",
                )?;
                allowed |= const { Given::of(&[Binding, Set, Format]) };
            }
            Some(_) => allowed |= const { Given::of(&[Binding, Set]) },
        }
        require(allowed.contains(layout.given) && layout.modes.is_empty(), MISPLACED)?;
        let flags = if contents.contains(Contents::IMAGE) { MEMORY } else { VariableFlags::empty() };
        require(flags.contains(qualifiers.flags) && !qualifiers.interpolate(), "it cannot have this qualifier")?;
        if contents.contains(Contents::COUNTER) {
            self.place_counters(layout, self.unit.types.flat_count(ty))
        } else {
            Ok(())
        }
    }

    /// Gives so many atomic counters their offset.
    pub(super) fn place_counters(&mut self, layout: &mut Layout, count: u32) -> Result<()> {
        let binding = layout.get(Number::Binding).ok_or(Error::invalid("an atomic counter needs a binding"))?;
        if binding >= MAX_COUNTER_BINDINGS {
            return Err(Error::limit(MAX_COUNTER_BINDINGS, "buffers of atomic counters"));
        }
        let next = &mut self.defaults.counters;
        next.resize(next.len().max(binding as usize + 1), 0)?;
        let offset = layout.get(Number::Offset).unwrap_or(next[binding]);
        next[binding] = offset.saturating_add(count.saturating_mul(COUNTER_BYTES));
        layout.set(Number::Offset, offset);
        require(offset.is_multiple_of(COUNTER_BYTES), "the offset or stride must be a multiple of 4")
    }

    /// Whether the varyings in `storage` are attributes or colours, which no other stage has.
    pub(super) fn is_at_an_end(&self, storage: Storage) -> bool {
        matches!((self.unit.stage, storage), (Stage::Vertex, Storage::In) | (Stage::Fragment, Storage::Out))
    }

    pub(super) fn check_invariant(&self, storage: Storage) -> Result<()> {
        let dialect = &self.unit.dialect;
        let is_input = storage == Storage::In && self.unit.stage != Stage::Vertex && !dialect.has(Feature::Es300);
        let is_output = storage == Storage::Out && (self.unit.stage != Stage::Fragment || dialect.version != 120);
        require(is_input || is_output, "only what passes between stages can be invariant")
    }

    /// For a variable or a block's member, whose type for one vertex is `ty`.
    pub(super) fn check_varying(
        &mut self,
        ty: Ty,
        storage: Storage,
        qualifiers: &Qualifiers,
        layout: &mut Layout,
    ) -> Result<()> {
        let (stage, flags, contents) = (self.unit.stage, qualifiers.flags, self.unit.types.contents(ty));
        require(stage != Stage::Compute, "a compute shader has no inputs or outputs of its own")?;
        require(
            !contents.intersects(Contents::BOOL | Contents::OPAQUE),
            "an input or output cannot be a bool, a sampler or an image",
        )?;
        require(
            self.has(Feature::Integers) || !contents.contains(Contents::INTEGER),
            "an input or output of integers needs GLSL 1.30",
        )?;
        require(!flags.intersects(MEMORY), "it cannot have this qualifier")?;
        if self.is_at_an_end(storage) {
            require(!qualifiers.interpolate(), "an attribute or a colour output is not interpolated")?;
            let mut refused = Contents::STRUCT;
            refused.set(Contents::MATRIX, storage == Storage::Out);
            refused.set(
                Contents::WIDE,
                storage == Storage::Out || !(self.has(Feature::DoubleAttributes) || self.has(Feature::Int64)),
            );
            refused.set(
                Contents::ARRAY,
                storage == Storage::In && (self.unit.dialect.is_es || !self.has(Feature::Glsl150)),
            );
            require(!contents.intersects(refused), "an attribute or a colour output cannot have this type")?;
        } else {
            require(
                self.has(Feature::Glsl150) || !contents.contains(Contents::STRUCT),
                "an input or output that is a struct needs GLSL 1.50",
            )?;
            let is_interpolated =
                stage == Stage::Fragment || (self.unit.dialect.version == 300 && stage == Stage::Vertex);
            let must_be_flat = is_interpolated && contents.intersects(Contents::INTEGER | Contents::WIDE);
            require(!must_be_flat || flags.contains(VariableFlags::FLAT), "integer and double inputs must be `flat`")?;
        }
        self.check_varying_qualifiers(storage, flags, layout)?;
        if let Some(component) = layout.get(Number::Component) {
            let inner = self.unit.types.innermost(ty);
            let dwords = inner.rows() as u32 * inner.base().shape().bits() / u32::BITS;
            let is_aligned = component % (inner.base().shape().bits() / u32::BITS).max(1) == 0;
            require(
                inner.is_vector() && is_aligned && component.saturating_add(dwords) <= 4,
                "the variable does not fit at this component",
            )?;
        }
        Ok(())
    }

    /// The part of that which needs no type, and so holds for a whole block too.
    pub(super) fn check_varying_qualifiers(
        &mut self,
        storage: Storage,
        flags: VariableFlags,
        layout: &mut Layout,
    ) -> Result<()> {
        use Number::*;
        let (stage, is_at_an_end) = (self.unit.stage, self.is_at_an_end(storage));
        let has_patches = matches!(
            (stage, storage),
            (Stage::TessellationControl, Storage::Out) | (Stage::TessellationEvaluation, Storage::In)
        );
        require(
            has_patches || !flags.contains(VariableFlags::PATCH),
            "`patch` is for what passes between the tessellation stages",
        )?;
        if flags.contains(VariableFlags::INVARIANT) {
            self.check_invariant(storage)?;
        }
        // Vulkan's shaders of any version have locations.
        let has_locations =
            self.has(if is_at_an_end { Feature::AttributeLocations } else { Feature::VaryingLocations })
                || (!is_at_an_end && self.unit.dialect.version >= 330);
        require(has_locations || !layout.has(Location), "this version has no location on such a variable")?;
        let mut allowed = const { Given::of(&[Location, Component]) };
        if storage == Storage::Out {
            allowed |= if is_at_an_end { const { Given::of(&[Index]) } } else { Given::XFB };
            allowed.set(const { Given::of(&[Stream]) }, stage == Stage::Geometry);
        }
        require(allowed.contains(layout.given) && layout.modes.is_empty(), MISPLACED)?;
        require(layout.or_zero(Index) <= 1, "the index of a colour output is 0 or 1")?;
        if storage == Storage::Out { self.complete_output_layout(layout) } else { Ok(()) }
    }

    /// Sees whether a varying has an element for each vertex, and gives the type for one.
    pub(super) fn mark_per_vertex(&mut self, variable: &mut Variable) -> Result<Ty> {
        let has_vertices = match self.unit.stage {
            Stage::TessellationControl => true,
            Stage::TessellationEvaluation | Stage::Geometry => variable.storage == Storage::In,
            _ => false,
        };
        if !has_vertices || variable.flags.contains(VariableFlags::PATCH) {
            return Ok(variable.ty);
        }
        let array = *self
            .unit
            .types
            .array(variable.ty)
            .ok_or(Error::invalid("it must be an array, with an element for each vertex"))?;
        self.unit.types.entry(variable.ty).sizing = Sizing::ByLayout;
        variable.marks |= Marks::PER_VERTEX;
        self.size_vertex_array(variable).map(|()| array.element)
    }

    pub(super) fn size_vertex_array(&mut self, variable: &Variable) -> Result<()> {
        const UNLIKE: &str = "the array's length is not the number of vertices";
        let (own, known) = (self.unit.types.entry(variable.ty).count, self.vertices(variable.storage));
        let implied = &mut self.defaults.vertices[Bounded(usize::from(variable.storage == Storage::Out))];
        *implied = if *implied == 0 { own } else { *implied };
        // A tessellation stage's inputs may be shorter than the longest patch, as they may in Vulkan.
        if self.unit.stage != Stage::Geometry && variable.storage == Storage::In && own != 0 {
            return require(Some(own) <= known, UNLIKE);
        }
        require(own == 0 || own == known.unwrap_or(*implied), UNLIKE)?;
        known.map_or(Ok(()), |count| self.set_length(variable.ty, count))
    }

    /// Call it when a layout may have given the number of vertices.
    pub(super) fn size_vertex_arrays(&mut self) -> Result<()> {
        let storage = if self.unit.stage == Stage::Geometry { Storage::In } else { Storage::Out };
        if self.vertices(storage).is_none() || core::mem::replace(&mut self.defaults.has_sized_vertices, true) {
            return Ok(());
        }
        for id in 0..self.unit.variables.len() {
            let variable = self.unit.variables[id];
            if variable.marks.contains(Marks::PER_VERTEX) && variable.storage == storage {
                self.unit.focus(self.unit.blame.get().at, Subject::Name(variable.name));
                self.size_vertex_array(&variable)?;
            }
        }
        Ok(())
    }

    /// The rules that take the whole shader.
    pub(super) fn check_outputs(&self) -> Result<()> {
        let (mut written, mut distances) = (None, 0);
        for variable in self.unit.variables.iter().filter(|variable| variable.storage == Storage::Out) {
            let row = variable.built_in();
            self.unit.focus(variable.at, Subject::Name(variable.name));
            if row.is_some_and(|row| row.is_distances()) && !variable.marks.contains(Marks::PER_VERTEX) {
                distances += self.unit.types.array(variable.ty).map_or(0, |array| array.count.max(array.reach));
                require(distances <= 8, "there are eight clip and cull distances in all")?;
            }
            let is_colour =
                self.unit.stage == Stage::Fragment && row.is_none_or(|row| row.becomes == Becomes::Colour(0));
            if is_colour && variable.marks.contains(Marks::WRITTEN) {
                let is_alike = *written.get_or_insert(variable.row) == variable.row;
                require(is_alike, "a shader writes only one of `gl_FragColor`, `gl_FragData` and outputs of its own")?;
            }
        }
        Ok(())
    }
}
