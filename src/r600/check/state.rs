//! The registers on their own. Complaints about them name word 0.

use super::{Checker, stages};
use crate::r600::registers::{
    ComputeRegisters, MAX_VARYINGS, PixelRegisters, StageRegisters, baryc_cntl, lds_alloc, ps_in_control_0,
    ps_in_control_1, resources, semantic_clear,
};
use crate::r600::{Errata, Rule};

pub(super) fn check(checker: &mut Checker<'_>) {
    let Some(registers) = checker.registers else { return };
    checker.require(registers.gprs() > 0, Rule::NoGprs, 0);
    let gprs = registers.gprs().max(1);
    checker.require(gprs <= checker.first_temporary(), Rule::TooManyGprs, 0);
    if let Some(semantics) = registers.stage.semantics() {
        // Attribute i lands in R(i + 1).
        checker.require(u32::BITS - semantic_clear(semantics).leading_ones() < gprs, Rule::GprCount, 0);
    }
    match &registers.stage {
        StageRegisters::Pixel(pixel) => {
            checker.require(pixel_inputs_fit(checker, pixel, gprs), Rule::InputSetup, 0);
            let is_uncached = resources::UNCACHED_FIRST_INST.is_set(registers.resources);
            checker.require(
                is_uncached || !checker.chip.has(Errata::UNCACHED_FIRST_INST),
                Rule::CachedFirstInstruction,
                0,
            );
        }
        StageRegisters::Compute(compute) => {
            checker.require(allocation_suits(checker, compute), Rule::LdsSize, 0);
            // The ids arrive in R0 and R1.
            checker.require(gprs >= 2, Rule::GprCount, 0);
        }
        stage if cfg!(feature = "stages") => stages::finish(checker, gprs, stage),
        _ => {}
    }
}

fn pixel_inputs_fit(checker: &Checker<'_>, pixel: &PixelRegisters, gprs: u32) -> bool {
    let inputs = ps_in_control_0::NUM_INTERP.get(pixel.in_control_0);
    let filled = if checker.generation.is_evergreen_or_later() {
        let pairs =
            baryc_cntl::ALL.iter().filter(|(_, field)| field.on(checker.generation).is_set(pixel.baryc_cntl)).count()
                as u32;
        let gradients = ps_in_control_0::PERSP_GRADIENT_ENA.mask() | ps_in_control_0::LINEAR_GRADIENT_ENA.mask();
        if pairs == 0 || inputs == 0 || pixel.in_control_0 & gradients == 0 {
            return false;
        }
        pairs.div_ceil(2)
    } else {
        inputs
    };
    let extras = [
        (pixel.in_control_0, ps_in_control_0::POSITION_ENA, ps_in_control_0::POSITION_ADDR),
        (pixel.in_control_0, ps_in_control_0::PARAM_GEN, ps_in_control_0::PARAM_GEN_ADDR.on(checker.generation)),
        (pixel.in_control_1, ps_in_control_1::FRONT_FACE_ENA, ps_in_control_1::FRONT_FACE_ADDR),
        (pixel.in_control_1, ps_in_control_1::FIXED_PT_POSITION_ENA, ps_in_control_1::FIXED_PT_POSITION_ADDR),
    ];
    let extras_fit = extras.into_iter().all(|(word, enable, gpr)| !enable.is_set(word) || gpr.get(word) < gprs);
    inputs as usize <= MAX_VARYINGS && filled <= gprs && extras_fit
}

fn allocation_suits(checker: &Checker<'_>, compute: &ComputeRegisters) -> bool {
    let threads = compute.group_size.into_iter().fold(1, u32::saturating_mul);
    checker.generation.is_evergreen_or_later()
        && threads > 0
        && lds_alloc::SIZE.get(compute.lds_alloc) <= checker.generation.lds_dwords()
        && lds_alloc::WAVES.get(compute.lds_alloc) >= threads.div_ceil(checker.chip.workgroup_wave_size())
}
