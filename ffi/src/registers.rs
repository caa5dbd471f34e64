//! The state registers that go with a program: as words to program, and by name and field.

use core::ffi::c_char;

use shaderkiln::Buffer;
use shaderkiln::r600::Program;
use shaderkiln::r600::registers::{self, Register, StageRegisters};

use crate::call::{Call, Growing};
use crate::program::{copy_shader, kiln_program, look_up};
use crate::report::{Failure, kiln_status};
use crate::same_numbers;

/// The most attributes, parameters or pixel inputs.
pub const KILN_MAX_VARYINGS: usize = 32;
same_numbers!(KILN_MAX_VARYINGS => registers::MAX_VARYINGS);

/// The values of the state registers, under AMD's names. Those of other stages are zero.
///
/// Every bit is the compiler's, and a driver writes the word as it is, unless the member's comment gives a rule for
/// merging the driver's own state. Bits that are the driver's are zero here; `kiln_program_register` gives the mask.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct kiln_registers {
    pub struct_size: u32,
    /// How many clause temporaries the driver must have set aside, in SQ_GPR_RESOURCE_MGMT_1.
    pub num_clause_temp_gprs: u32,
    /// That bit of SQ_CONFIG: 1 if constants come from the constant file.
    pub dx9_consts: u32,
    /// Of the program's stage: _VS, _PS, _ES, _GS, _HS or, also for compute, _LS.
    pub sq_pgm_resources: u32,
    /// Likewise, from Evergreen on.
    pub sq_pgm_resources_2: u32,
    /// Likewise SQ_VSTMP_RING_ITEMSIZE and its kin.
    pub sq_tmp_ring_itemsize: u32,
    /// The stage's first: number 0 for PS, 32 for VS and ES, 64 for GS, 96 for HS, 128 for LS and 160 for compute.
    pub sq_loop_const: u32,

    /// From here on, those of the VS stage, which for a geometry shader are its copy shader's. A vertex shader has the
    /// two of SQ_VTX_SEMANTIC in any stage.
    pub spi_vs_out_config: u32,
    pub spi_vs_out_id: [u32; 8],
    /// CLIP_DIST_ENA has every clip distance that the shader writes: AND it with the planes that are enabled. A point
    /// is never clipped, so OR the result into CULL_DIST_ENA too. The fixed planes of PA_CL_CLIP_CNTL are only for a
    /// shader that writes no clip distance. From Evergreen on, USE_VTX_VIEWPORT_INDX needs VGT_REUSE_OFF.
    pub pa_cl_vs_out_cntl: u32,
    pub sq_vtx_semantic_clear: u32,
    pub sq_vtx_semantic: [u32; KILN_MAX_VARYINGS],

    /// From here on, a fragment shader's.
    pub sq_pgm_exports_ps: u32,
    pub spi_ps_in_control_0: u32,
    pub spi_ps_in_control_1: u32,
    /// How many of the next count.
    pub spi_ps_input_count: u32,
    /// DEFAULT_VAL and CYL_WRAP are the driver's: OR them in. It may also OR in FLAT_SHADE for a flat-shaded colour,
    /// and PT_SPRITE_TEX for a coordinate that a sprite replaces.
    pub spi_ps_input_cntl: [u32; KILN_MAX_VARYINGS],
    pub spi_input_z: u32,
    /// From Evergreen on.
    pub spi_baryc_cntl: u32,
    /// Before Evergreen. With dual-source blending, clear bit 1: the second source is no target.
    pub cb_shader_control: u32,
    /// It must match the exports, so a driver's write masks and RATs go in CB_TARGET_MASK.
    pub cb_shader_mask: u32,
    /// COVERAGE_TO_MASK_ENABLE, DUAL_EXPORT_ENABLE, ALPHA_TO_MASK_DISABLE and DB_SOURCE_FORMAT are the driver's: OR
    /// them in. With an alpha test, replace Z_ORDER by 0 (LATE_Z). Without multisampling, clear MASK_EXPORT_ENABLE if
    /// the API then ignores the shader's mask, as OpenGL does.
    pub db_shader_control: u32,

    /// From here on, a compute shader's. These are _X, _Y and _Z.
    pub spi_compute_num_thread: [u32; 3],
    pub sq_lds_alloc: u32,

    /// From here on, what the VS stage captures. These are _0 to _3, in dwords.
    pub vgt_strmout_vtx_stride: [u32; 4],
    /// Before Evergreen, VGT_STRMOUT_EN. Write zero while nothing is being captured. RAST_STREAM is the driver's.
    pub vgt_strmout_config: u32,
    /// Before Evergreen, VGT_STRMOUT_BUFFER_EN. Clear the bits of buffers that are not bound.
    pub vgt_strmout_buffer_config: u32,

    /// That of the ES stage.
    pub sq_esgs_ring_itemsize: u32,

    /// From here on, a geometry shader's.
    pub vgt_gs_out_prim_type: u32,
    /// From R700 on.
    pub vgt_gs_max_vert_out: u32,
    /// From Evergreen on.
    pub vgt_gs_instance_cnt: u32,
    pub sq_gsvs_ring_itemsize: u32,
    /// One for each stream; before Evergreen, only the first.
    pub sq_gs_vert_itemsize: [u32; 4],
    /// These are _1 to _3, from Evergreen on.
    pub sq_gsvs_ring_offset: [u32; 3],
    /// SQ_PGM_RESOURCES_VS and SQ_PGM_RESOURCES_2_VS, for the copy shader.
    pub copy_sq_pgm_resources: u32,
    pub copy_sq_pgm_resources_2: u32,
}

// SAFETY: as the trait asks.
unsafe impl Growing for kiln_registers {}

impl kiln_registers {
    fn of(program: &Program) -> Self {
        let from = &program.registers;
        let mut common = Self {
            num_clause_temp_gprs: from.clause_temporaries.into(),
            dx9_consts: from.constant_file.into(),
            sq_pgm_resources: from.resources,
            sq_pgm_resources_2: from.resources_2,
            sq_tmp_ring_itemsize: from.scratch_dwords,
            sq_loop_const: from.loop_const,
            ..Self::ZERO
        };
        if let Some(semantics) = from.stage.semantics() {
            common.sq_vtx_semantic_clear = registers::semantic_clear(semantics);
            common.sq_vtx_semantic = semantics.map(u32::from);
        }
        if let Some(copy) = copy_shader(program) {
            common.copy_sq_pgm_resources = copy.registers.resources;
            common.copy_sq_pgm_resources_2 = copy.registers.resources_2;
            common = common.with(&copy.registers);
        }
        common.with(from)
    }

    fn with(self, registers: &registers::Registers) -> Self {
        match &registers.stage {
            StageRegisters::Vertex(vertex) => {
                let stream_out = if cfg!(feature = "stages") { vertex.stream_out } else { Default::default() };
                Self {
                    spi_vs_out_config: vertex.out_config,
                    spi_vs_out_id: core::array::from_fn(|word| u32::from_le_bytes(vertex.out_ids.as_chunks().0[word])),
                    pa_cl_vs_out_cntl: vertex.out_cntl,
                    vgt_strmout_vtx_stride: stream_out.strides.map(u32::from),
                    vgt_strmout_config: stream_out.enables(registers.chip.generation()),
                    vgt_strmout_buffer_config: stream_out.buffers.into(),
                    ..self
                }
            }
            StageRegisters::Pixel(pixel) => Self {
                sq_pgm_exports_ps: pixel.exports,
                spi_ps_in_control_0: pixel.in_control_0,
                spi_ps_in_control_1: pixel.in_control_1,
                spi_ps_input_count: pixel.inputs().len() as u32,
                spi_ps_input_cntl: pixel.input_cntl,
                spi_input_z: pixel.input_z,
                spi_baryc_cntl: pixel.baryc_cntl,
                cb_shader_control: pixel.cb_shader_control(),
                cb_shader_mask: pixel.cb_shader_mask,
                db_shader_control: pixel.db_shader_control,
                ..self
            },
            StageRegisters::Compute(compute) => {
                Self { spi_compute_num_thread: compute.group_size, sq_lds_alloc: compute.lds_alloc, ..self }
            }
            _ if cfg!(not(feature = "stages")) => self,
            StageRegisters::Export(export) => Self { sq_esgs_ring_itemsize: export.ring_item_size, ..self },
            StageRegisters::Geometry(geometry) => Self {
                vgt_gs_out_prim_type: geometry.out_prim_type,
                vgt_gs_max_vert_out: geometry.max_vert_out,
                vgt_gs_instance_cnt: geometry.instance_cnt,
                sq_gsvs_ring_itemsize: geometry.ring_item_size,
                sq_gs_vert_itemsize: geometry.vertex_item_sizes,
                sq_gsvs_ring_offset: [1, 2, 3].map(|stream| geometry.ring_offset(stream)),
                ..self
            },
            _ => self,
        }
    }
}

/// Gives the values of all the state registers that go with a program.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_program_registers(
    program: *const kiln_program,
    registers: *mut kiln_registers,
) -> kiln_status {
    unsafe { look_up(program, registers, |held| Some(kiln_registers::of(&held.program))) }
}

/// A register, or one of its fields.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct kiln_named_value {
    pub struct_size: u32,
    pub value: u32,
    /// A register's place in a run such as SPI_PS_INPUT_CNTL_0 to _31; otherwise -1.
    pub index: i32,
    /// AMD's name, without the index, and with a NUL at its end.
    pub name: [c_char; 36],
    /// A register's address on this chip, in bytes, with the index counted in; 0 for a field.
    pub address: u32,
    /// The bits of a register that are the compiler's; 0 for a field. `kiln_registers` has the rules for merging.
    pub mask: u32,
}

// SAFETY: as the trait asks.
unsafe impl Growing for kiln_named_value {}

impl kiln_named_value {
    fn new(name: &str, index: Option<u8>, value: u32) -> Self {
        let mut named = Self { value, index: index.map_or(-1, i32::from), ..Self::ZERO };
        let [letters @ .., _] = &mut named.name;
        letters.iter_mut().zip(name.bytes()).for_each(|(to, from)| *to = from as c_char);
        named
    }
}

/// A register as a command stream takes it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct kiln_register_write {
    /// In bytes.
    pub address: u32,
    pub value: u32,
    /// The bits that are the compiler's. `kiln_registers` has the rules for merging.
    pub mask: u32,
}

/// Visits a program's registers and then its copy shader's, each with its place among them. Gives how many there are.
fn for_each_register(program: &Program, visit: &mut dyn FnMut(usize, Register)) -> usize {
    let mut count = 0;
    for registers in [&program.registers].into_iter().chain(copy_shader(program).map(|copy| &copy.registers)) {
        registers.for_each(|register| {
            visit(count, register);
            count += 1;
        });
    }
    count
}

fn nth_register(program: &Program, index: u32) -> Option<Register> {
    let mut found = None;
    for_each_register(program, &mut |at, register| found = found.or((at == index as usize).then_some(register)));
    found
}

/// Gives all that `kiln_program_register` lists in one call, without the names. `*count` says how many `writes` has room
/// for, and afterwards how many there are.
///
/// Returns KILN_OK, or KILN_NO_ROOM with those that fit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_program_writes(
    program: *const kiln_program,
    writes: *mut kiln_register_write,
    count: *mut usize,
) -> kiln_status {
    Call::run_quietly(|call| unsafe {
        let (program, count) = (call.program("program", program)?, call.one_to_write("count", count)?);
        let writes = call.output("writes", writes, *count)?;
        *count = for_each_register(program, &mut |at, Register { address, value, mask, .. }| {
            writes.get_mut(at).into_iter().for_each(|write| *write = kiln_register_write { address, value, mask });
        });
        if *count <= writes.len() { Ok(()) } else { Err(Failure::no_room(Buffer::Output, 0)) }
    })
}

/// Lists the registers that the chip has for the program's stage, and then its copy shader's.
/// An `index` past the last gives KILN_NOT_FOUND.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_program_register(
    program: *const kiln_program,
    index: u32,
    result: *mut kiln_named_value,
) -> kiln_status {
    let named = |Register { name, index, value, address, mask, .. }| kiln_named_value {
        address,
        mask,
        ..kiln_named_value::new(name, index, value)
    };
    unsafe { look_up(program, result, |held| nth_register(&held.program, index).map(named)) }
}

/// Lists the fields of one of those registers. An index past the last gives KILN_NOT_FOUND.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_program_field(
    program: *const kiln_program,
    register_index: u32,
    field_index: u32,
    result: *mut kiln_named_value,
) -> kiln_status {
    unsafe {
        look_up(program, result, |held| {
            let (name, value) = nth_register(&held.program, register_index)?.fields().nth(field_index as usize)?;
            Some(kiln_named_value::new(name, None, value))
        })
    }
}
