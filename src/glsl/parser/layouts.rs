//! Reads `layout(...)`, and the declarations that have nothing else, which speak for the whole shader.

use super::Parser;
use super::qualifiers::{OF_DEFAULTS, Qualifiers};
use crate::arena::{List, Scratch};
use crate::bounded::Bounded;
use crate::error::{Error, Result};
use crate::glsl::built_ins::variables::MAX_PATCH_VERTICES;
use crate::glsl::dialect::Feature;
use crate::glsl::lexer::Kind;
use crate::glsl::name_list::{NameList, name_list, place_among};
use crate::glsl::qualifiers::{DOMAINS, Given, INPUTS, Layout, Number, ORDERS, OUTPUTS, SPACINGS, Storage};
use crate::glsl::unit::{XFB_BUFFERS, require};
use crate::glsl::words::Keyword;
use crate::ir::{Modes, Stage};

/// What declarations take if they say nothing.
pub(super) struct Defaults<'s> {
    pub uniform: Layout,
    pub buffer: Layout,
    pub output: Layout,
    /// By binding, the offset of the next atomic counter.
    pub counters: List<'s, u32>,
    /// How many vertices the inputs have by their own lengths, and the outputs; or 0.
    pub vertices: [u32; 2],
    pub has_sized_vertices: bool,
}

impl<'s> Defaults<'s> {
    pub(super) fn new(scratch: Scratch<'s>) -> Result<Self> {
        let empty = Layout::default();
        Ok(Self {
            uniform: empty,
            buffer: empty,
            output: empty,
            counters: scratch.list(0)?,
            vertices: [0; 2],
            has_sized_vertices: false,
        })
    }
}

#[derive(Clone, Copy)]
enum Id {
    Number(Number),
    Flag(Given),
    Mode(Modes),
}

macro_rules! ids {
    ($($name:literal $needs:ident $id:expr;)*) => {
        const ID_NAMES: NameList = name_list!($($name),*);
        /// The commonest come first.
        const IDS: &[(Feature, Id)] = {
            use {Id::*, self::Number as N};
            &[$((Feature::$needs, $id),)*]
        };
    };
}

ids! {
    "location" Always Number(N::Location);
    "binding" Bindings Number(N::Binding);
    "set" Vulkan Number(N::Set);
    "std140" UniformBlocks Flag(Given::STD140);
    "std430" StorageBlocks Flag(Given::STD430);
    "push_constant" Vulkan Flag(Given::PUSH_CONSTANT);
    "offset" Always Number(N::Offset);
    "constant_id" Vulkan Number(N::ConstantId);
    "row_major" UniformBlocks Flag(Given::ROW_MAJOR);
    "column_major" UniformBlocks Flag(Given::COLUMN_MAJOR);
    "shared" UniformBlocks Flag(Given::ANY_PACKING);
    "packed" UniformBlocks Flag(Given::ANY_PACKING);
    "scalar" ScalarLayout Flag(Given::SCALAR);
    "component" EnhancedLayouts Number(N::Component);
    "index" DualSource Number(N::Index);
    "align" EnhancedLayouts Number(N::Align);
    "xfb_buffer" EnhancedLayouts Number(N::XfbBuffer);
    "xfb_offset" EnhancedLayouts Number(N::XfbOffset);
    "xfb_stride" EnhancedLayouts Number(N::XfbStride);
    "stream" Streams Number(N::Stream);
    "input_attachment_index" Vulkan Number(N::InputAttachment);
    "max_vertices" Geometry Number(N::MaxVertices);
    "invocations" Invocations Number(N::Invocations);
    "vertices" Tessellation Number(N::Vertices);
    "local_size_x" Compute Number(N::SizeX);
    "local_size_y" Compute Number(N::SizeY);
    "local_size_z" Compute Number(N::SizeZ);
    "local_size_x_id" Compute Number(N::SizeIdX);
    "local_size_y_id" Compute Number(N::SizeIdY);
    "local_size_z_id" Compute Number(N::SizeIdZ);
    "points" Geometry Mode(Modes::INPUT_POINTS);
    "lines" Geometry Mode(Modes::INPUT_LINES);
    "lines_adjacency" Geometry Mode(Modes::INPUT_LINES_ADJACENCY);
    "triangles" Always Mode(Modes::TRIANGLES);
    "triangles_adjacency" Geometry Mode(Modes::INPUT_TRIANGLES_ADJACENCY);
    "line_strip" Geometry Mode(Modes::OUTPUT_LINE_STRIP);
    "triangle_strip" Geometry Mode(Modes::OUTPUT_TRIANGLE_STRIP);
    "quads" Tessellation Mode(Modes::QUADS);
    "isolines" Tessellation Mode(Modes::ISOLINES);
    "equal_spacing" Tessellation Mode(Modes::SPACING_EQUAL);
    "fractional_even_spacing" Tessellation Mode(Modes::SPACING_FRACTIONAL_EVEN);
    "fractional_odd_spacing" Tessellation Mode(Modes::SPACING_FRACTIONAL_ODD);
    "cw" Tessellation Mode(Modes::VERTEX_ORDER_CW);
    "ccw" Tessellation Mode(Modes::VERTEX_ORDER_CCW);
    "point_mode" Tessellation Mode(Modes::POINT_MODE);
    "origin_upper_left" CoordConventions Mode(Modes::ORIGIN_UPPER_LEFT);
    "pixel_center_integer" CoordConventions Mode(Modes::PIXEL_CENTER_INTEGER);
    "early_fragment_tests" Images Mode(Modes::EARLY_FRAGMENT_TESTS);
    "depth_any" ConservativeDepth Flag(Given::DEPTH_ANY);
    "depth_greater" ConservativeDepth Mode(Modes::DEPTH_GREATER);
    "depth_less" ConservativeDepth Mode(Modes::DEPTH_LESS);
    "depth_unchanged" ConservativeDepth Mode(Modes::DEPTH_UNCHANGED);
}

/// In SPIR-V's order, from 1: those of floats, of ints and of uints.
const FORMATS: &str = "rgba32f rgba16f r32f rgba8 rgba8_snorm rg32f rg16f r11f_g11f_b10f r16f rgba16 rgb10_a2 rg16 rg8 r16 r8 \
    rgba16_snorm rg16_snorm rg8_snorm r16_snorm r8_snorm rgba32i rgba16i rgba8i r32i rg32i rg16i rg8i r16i r8i \
    rgba32ui rgba16ui rgba8ui r32ui rgb10_a2ui rg32ui rg16ui rg8ui r16ui r8ui";

/// Those of a geometry shader, with their vertices.
const INPUT_PRIMITIVES: [(Modes, u32); 5] = [
    (Modes::INPUT_POINTS, 1),
    (Modes::INPUT_LINES, 2),
    (Modes::TRIANGLES, 3),
    (Modes::INPUT_LINES_ADJACENCY, 4),
    (Modes::INPUT_TRIANGLES_ADJACENCY, 6),
];

pub(super) const SIZES: [Number; 6] =
    [Number::SizeX, Number::SizeY, Number::SizeZ, Number::SizeIdX, Number::SizeIdY, Number::SizeIdZ];

pub(super) const MISPLACED: &str = "a layout qualifier does not suit this declaration";
pub(super) const CONTRADICTS: &str = "the layout qualifier contradicts an earlier one";

impl Parser<'_, '_, '_, '_> {
    /// What follows the keyword.
    pub(super) fn layout(&mut self, to: &mut Layout) -> Result<()> {
        self.expect(Kind::OpenParen)?;
        loop {
            if self.token.kind != Kind::Name {
                return Err(self.unexpected("expected a layout qualifier"));
            }
            self.layout_id(to)?;
            if !self.eat(Kind::Comma) {
                return self.expect(Kind::CloseParen);
            }
        }
    }

    fn layout_id(&mut self, to: &mut Layout) -> Result<()> {
        let name = self.advance();
        let (text, is_es) = (self.unit.spelling(name), self.unit.dialect.is_es);
        self.focus(name);
        let is_it = |known: &[u8]| if is_es { known == text } else { known.eq_ignore_ascii_case(text) };
        let Some((_, &(needs, id))) = IDS.iter().enumerate().find(|&(row, _)| is_it(ID_NAMES.get(row))) else {
            let format = place_among(text, FORMATS.as_bytes()).filter(|_| self.has(Feature::Images));
            to.set(Number::Format, format.ok_or(Error::invalid("there is no such layout qualifier"))? as u32 + 1);
            return Ok(());
        };
        require(self.has(needs), "this version lacks the layout qualifier")?;
        match id {
            Id::Mode(mode) => to.modes |= mode,
            Id::Flag(flag) => {
                let group = [Given::PACKING, Given::MAJOR].into_iter().find(|group| group.contains(flag));
                to.given = (to.given - group.unwrap_or_default()) | flag;
            }
            Id::Number(number) => {
                self.expect(Kind::Assign)?;
                let is_literal =
                    self.token.kind == Kind::Number && matches!(self.peek(), Kind::Comma | Kind::CloseParen);
                let value = self.integer_expression()?;
                self.focus(name);
                require(
                    is_literal || self.has(Feature::EnhancedLayouts),
                    "before 4.40, a layout qualifier takes only a number",
                )?;
                to.set(
                    number,
                    u32::try_from(value).map_err(|_| Error::invalid("the layout's number is out of range"))?,
                );
            }
        }
        Ok(())
    }

    /// `layout(...) in;` and its kin.
    pub(super) fn default_layout(&mut self, qualifiers: &Qualifiers) -> Result<()> {
        use {Number::*, Stage::*};
        require(self.is_global() && qualifiers.has(Keyword::Layout), "the qualifiers have nothing to qualify")?;
        require(qualifiers.are_among(OF_DEFAULTS), MISPLACED)?;
        let (storage, mut layout) = (self.storage(qualifiers)?, qualifiers.layout);
        if storage == Storage::Out && layout.modes.contains(Modes::INPUT_POINTS) {
            layout.modes = (layout.modes - Modes::INPUT_POINTS) | Modes::OUTPUT_POINTS;
        }
        let captures = const { Given::of(&[XfbBuffer, XfbStride]) };
        let (given, modes) = match (storage, self.unit.stage) {
            (Storage::Uniform | Storage::Buffer, _) => (Given::PACKING | Given::MAJOR, Modes::empty()),
            (Storage::In, Geometry) => (const { Given::of(&[Invocations]) }, INPUTS),
            (Storage::In, TessellationEvaluation) => (Given::empty(), DOMAINS | SPACINGS | ORDERS | Modes::POINT_MODE),
            (Storage::In, Fragment) => (Given::empty(), Modes::EARLY_FRAGMENT_TESTS),
            (Storage::In, Compute) => (const { Given::of(&SIZES) }, Modes::empty()),
            (Storage::Out, Geometry) => (captures | const { Given::of(&[MaxVertices, Stream]) }, OUTPUTS),
            (Storage::Out, TessellationControl) => (captures | const { Given::of(&[Vertices]) }, Modes::empty()),
            (Storage::Out, Vertex | TessellationEvaluation) => (captures, Modes::empty()),
            _ => (Given::empty(), Modes::empty()),
        };
        require(given.contains(layout.given) && modes.contains(layout.modes), MISPLACED)?;
        match storage {
            Storage::In => {}
            Storage::Out => self.complete_output_layout(&mut layout).map(|()| self.defaults.output = layout)?,
            _ => {
                let default =
                    if storage == Storage::Uniform { &mut self.defaults.uniform } else { &mut self.defaults.buffer };
                layout.inherit(default, &[]);
                *default = layout;
            }
        }
        self.merge_into_shader(&layout)
    }

    fn merge_into_shader(&mut self, layout: &Layout) -> Result<()> {
        use Number::*;
        let whole = &mut self.unit.layout;
        whole.modes |= layout.modes;
        for group in [INPUTS, OUTPUTS, DOMAINS, SPACINGS, ORDERS] {
            require((whole.modes & group).bits().count_ones() <= 1, CONTRADICTS)?;
        }
        for &number in &[MaxVertices, Invocations, Vertices, SizeX, SizeY, SizeZ, SizeIdX, SizeIdY, SizeIdZ] {
            let Some(value) = layout.get(number) else { continue };
            let range = match number {
                MaxVertices => 0..=1024,
                Invocations => 1..=32,
                Vertices => 1..=MAX_PATCH_VERTICES,
                SizeX | SizeY | SizeZ => 1..=1024,
                _ => 0..=u32::MAX,
            };
            require(range.contains(&value), "the layout's number is out of range")?;
            require(whole.get(number).is_none_or(|earlier| earlier == value), CONTRADICTS)?;
            whole.set(number, value);
        }
        self.size_vertex_arrays()
    }

    /// How many vertices the inputs or the outputs have, if a layout or the stage says.
    pub(super) fn vertices(&self, storage: Storage) -> Option<u32> {
        let has = |primitive: &&(Modes, u32)| self.unit.layout.modes.contains(primitive.0);
        match (storage, self.unit.stage) {
            (Storage::Out, _) => self.unit.layout.get(Number::Vertices),
            (_, Stage::Geometry) => INPUT_PRIMITIVES.iter().find(has).map(|&(_, count)| count),
            _ => Some(MAX_PATCH_VERTICES),
        }
    }

    /// Gives an output the stream and the buffer that are current, and notes its buffer's stride.
    pub(super) fn complete_output_layout(&mut self, layout: &mut Layout) -> Result<()> {
        layout.inherit(&self.defaults.output, &[Number::XfbBuffer, Number::Stream]);
        let buffer = layout.or_zero(Number::XfbBuffer) as usize;
        require(
            buffer < XFB_BUFFERS && layout.or_zero(Number::Stream) < 4,
            "there are four streams, and four buffers",
        )?;
        if let Some(stride) = layout.get(Number::XfbStride) {
            let earlier = core::mem::replace(&mut self.unit.xfb_strides[Bounded(buffer)], stride);
            require(earlier == 0 || earlier == stride, CONTRADICTS)?;
        }
        let bytes = layout.or_zero(Number::XfbStride) | layout.or_zero(Number::XfbOffset);
        require(bytes.is_multiple_of(4), "the offset or stride must be a multiple of 4")
    }
}
