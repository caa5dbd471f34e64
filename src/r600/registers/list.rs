//! The registers one by one, with their names and addresses.

use super::fields::*;
use super::{ComputeRegisters, NO_SEMANTIC, PixelRegisters, Registers, StageRegisters, VertexRegisters};
use crate::r600::Generation;
use crate::r600::isa::{Field, FieldByGeneration};

/// One register, as [`Registers::for_each`] gives it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Register {
    /// AMD's name for it, without the index.
    pub name: &'static str,
    /// Its place in a run of registers, such as SPI_PS_INPUT_CNTL_0 to _31.
    pub index: Option<u8>,
    /// Its address on this chip, in bytes, with the index counted in. SQ_LOOP_CONST is written by SET_LOOP_CONST, and
    /// the others by SET_CONTEXT_REG.
    pub address: u32,
    /// The whole word.
    pub value: u32,
    /// The bits that are the compiler's. The others are zero in `value`, and the driver ORs its own into them.
    /// The fields of [`Registers`] say where a driver's state also changes bits of the compiler's.
    pub mask: u32,
    layout: Layout,
    generation: Generation,
}

type Layout = &'static [(&'static str, FieldByGeneration)];

impl Register {
    /// The name and value of each field.
    pub fn fields(self) -> impl Iterator<Item = (&'static str, u32)> {
        let placed = self.layout.iter().map(move |&(name, field)| (name, field.on(self.generation)));
        placed.filter(|&(_, field)| field != Field::ABSENT).map(move |(name, field)| (name, field.get(self.value)))
    }
}

/// A register, or the first of a run.
struct Definition {
    name: &'static str,
    /// Before Evergreen, and from it on.
    addresses: [u32; 2],
    layout: Layout,
    driver_bits: u32,
}

/// The address of a register that a generation lacks.
const ABSENT: u32 = 0;

macro_rules! definitions {
    ($($name:ident $addresses:tt $($layout:ident $($driver_bits:literal)?)?;)*) => {$(
        static $name: Definition = Definition {
            name: stringify!($name),
            addresses: $addresses,
            layout: definitions!(@layout $($layout)?),
            driver_bits: 0 $($(| $driver_bits)?)?,
        };
    )*};
    (@layout) => { &[] };
    (@layout $layout:ident) => { $layout::ALL };
}

definitions! {
    SQ_LOOP_CONST            [0x3E200, 0x3A200] loop_const;

    SQ_PGM_RESOURCES_VS      [0x28868, 0x28860] resources;
    SQ_PGM_RESOURCES_2_VS    [ABSENT,  0x28864] resources_2;
    SQ_VSTMP_RING_ITEMSIZE   [0x288B8, 0x28910] ring_item_size;
    SPI_VS_OUT_CONFIG        [0x286C4, 0x286C4] vs_out_config;
    SPI_VS_OUT_ID            [0x28614, 0x2861C] vs_out_id;
    PA_CL_VS_OUT_CNTL        [0x2881C, 0x2881C] vs_out_cntl;
    SQ_VTX_SEMANTIC_CLEAR    [0x288E0, 0x288F0];
    SQ_VTX_SEMANTIC          [0x28380, 0x28380] vtx_semantic;

    SQ_PGM_RESOURCES_PS      [0x28850, 0x28844] resources;
    SQ_PGM_RESOURCES_2_PS    [ABSENT,  0x28848] resources_2;
    SQ_PSTMP_RING_ITEMSIZE   [0x288BC, 0x28914] ring_item_size;
    SQ_PGM_EXPORTS_PS        [0x28854, 0x2884C] exports_ps;
    SPI_PS_IN_CONTROL_0      [0x286CC, 0x286CC] ps_in_control_0;
    SPI_PS_IN_CONTROL_1      [0x286D0, 0x286D0] ps_in_control_1;
    SPI_PS_INPUT_CNTL        [0x28644, 0x28644] ps_input_cntl 0x1_E300;
    SPI_INPUT_Z              [0x286D8, 0x286D8] input_z;
    SPI_BARYC_CNTL           [ABSENT,  0x286E0] baryc_cntl;
    CB_SHADER_CONTROL        [0x287A0, ABSENT];
    CB_SHADER_MASK           [0x2823C, 0x2823C];
    DB_SHADER_CONTROL        [0x2880C, 0x2880C] db_shader_control 0x7280;

    SQ_PGM_RESOURCES_LS      [ABSENT,  0x288D4] resources;
    SQ_PGM_RESOURCES_2_LS    [ABSENT,  0x288D8] resources_2;
    SQ_LSTMP_RING_ITEMSIZE   [ABSENT,  0x28830] ring_item_size;
    SPI_COMPUTE_NUM_THREAD_X [ABSENT,  0x286EC];
    SPI_COMPUTE_NUM_THREAD_Y [ABSENT,  0x286F0];
    SPI_COMPUTE_NUM_THREAD_Z [ABSENT,  0x286F4];
    SQ_LDS_ALLOC             [ABSENT,  0x288E8] lds_alloc;
}

type Visit<'a> = &'a mut dyn FnMut(&Definition, Option<u8>, u32);

impl Registers {
    /// Calls `visit` with each register that the chip has for this stage.
    pub fn for_each(&self, mut visit: impl FnMut(Register)) {
        let generation = self.chip.generation();
        self.visit(&mut |&Definition { name, addresses, layout, driver_bits }, index, value| {
            let first = addresses[usize::from(generation.is_evergreen_or_later())];
            if first != ABSENT {
                let address = first + 4 * u32::from(index.unwrap_or(0));
                visit(Register { name, index, address, value, mask: !driver_bits, layout, generation });
            }
        });
    }

    fn visit(&self, visit: Visit<'_>) {
        // Each stage has 32 of the loop constants.
        let (first, second, ring, first_loop) = match self.stage {
            StageRegisters::Vertex(_) => (&SQ_PGM_RESOURCES_VS, &SQ_PGM_RESOURCES_2_VS, &SQ_VSTMP_RING_ITEMSIZE, 32),
            StageRegisters::Pixel(_) => (&SQ_PGM_RESOURCES_PS, &SQ_PGM_RESOURCES_2_PS, &SQ_PSTMP_RING_ITEMSIZE, 0),
            StageRegisters::Compute(_) => (&SQ_PGM_RESOURCES_LS, &SQ_PGM_RESOURCES_2_LS, &SQ_LSTMP_RING_ITEMSIZE, 160),
        };
        visit(first, None, self.resources);
        visit(second, None, self.resources_2);
        visit(ring, None, self.scratch_dwords);
        visit(&SQ_LOOP_CONST, Some(first_loop), self.loop_const);
        match &self.stage {
            StageRegisters::Vertex(vertex) => vertex.visit(visit),
            StageRegisters::Pixel(pixel) => pixel.visit(visit),
            StageRegisters::Compute(compute) => compute.visit(visit),
        }
    }
}

impl VertexRegisters {
    fn visit(&self, visit: Visit<'_>) {
        visit(&SPI_VS_OUT_CONFIG, None, self.out_config);
        for (index, &ids) in (0..).zip(self.out_ids.as_chunks().0).take(self.parameters().div_ceil(4)) {
            visit(&SPI_VS_OUT_ID, Some(index), u32::from_le_bytes(ids));
        }
        visit(&PA_CL_VS_OUT_CNTL, None, self.out_cntl);
        visit(&SQ_VTX_SEMANTIC_CLEAR, None, self.semantic_clear());
        for (index, &id) in (0..).zip(&self.semantics).filter(|&(_, &id)| id != NO_SEMANTIC) {
            visit(&SQ_VTX_SEMANTIC, Some(index), id.into());
        }
    }
}

impl PixelRegisters {
    fn visit(&self, visit: Visit<'_>) {
        visit(&SQ_PGM_EXPORTS_PS, None, self.exports);
        visit(&SPI_PS_IN_CONTROL_0, None, self.in_control_0);
        visit(&SPI_PS_IN_CONTROL_1, None, self.in_control_1);
        for (index, &input) in (0..).zip(self.inputs()) {
            visit(&SPI_PS_INPUT_CNTL, Some(index), input);
        }
        visit(&SPI_INPUT_Z, None, self.input_z);
        visit(&SPI_BARYC_CNTL, None, self.baryc_cntl);
        visit(&CB_SHADER_CONTROL, None, self.cb_shader_control());
        visit(&CB_SHADER_MASK, None, self.cb_shader_mask);
        visit(&DB_SHADER_CONTROL, None, self.db_shader_control);
    }
}

impl ComputeRegisters {
    fn visit(&self, visit: Visit<'_>) {
        let [x, y, z] = self.group_size;
        visit(&SPI_COMPUTE_NUM_THREAD_X, None, x);
        visit(&SPI_COMPUTE_NUM_THREAD_Y, None, y);
        visit(&SPI_COMPUTE_NUM_THREAD_Z, None, z);
        visit(&SQ_LDS_ALLOC, None, self.lds_alloc);
    }
}
