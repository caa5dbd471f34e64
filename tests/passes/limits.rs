//! A pass that stops at a limit says so, and the memory estimate is near the need.

use shaderkiln::r600::{Chip, Target};
use shaderkiln::{
    Options, Passes, Profile, compile, compile_pair, glsl_memory_estimate, memory_estimate, passes, with_ir,
};

use crate::corpus;
use crate::support::ARENA_BYTES;

/// It has a counted loop.
const BLUR: &[u8] = include_bytes!("../../examples/shaders/blur.frag.spv");
const TARGET: Target = Target::new(Chip::Cypress);

/// What `optimize` and a compile report.
fn cut_short(input: &[u8], options: &Options) -> [Passes; 2] {
    let memory = &mut vec![0; 16 * ARENA_BYTES];
    let report = with_ir(input, memory, options, |ir, arena| passes::optimize(ir, arena.scratch(), options)).unwrap();
    [report.cut_short(), compile(input, memory, options, &TARGET).unwrap().passes_cut_short]
}

#[test]
fn a_loop_that_the_budget_leaves_rolled_is_reported() {
    let mut options = Options::default();
    options.profile = Profile::R600;
    assert_eq!(cut_short(BLUR, &options), [Passes::empty(); 2]);
    options.unroll_budget = 1;
    assert_eq!(cut_short(BLUR, &options), [Passes::UNROLL; 2]);
    options.passes -= Passes::UNROLL;
    assert_eq!(cut_short(BLUR, &options), [Passes::empty(); 2]);
}

#[test]
fn an_array_over_the_limit_of_promotion_is_reported() {
    let shader = |bytes: u32| {
        format!(
            "kiln-ir 1\nshader vertex\n@in = variable input f32 bytes=4\n@out = variable output f32 bytes=4\n\
             @array = variable private bytes={bytes}\nentry:\n%x = load f32 @in, 0\nstore @array, 8, %x\n\
             %y = load f32 @array, 8\nstore @out, 0, %y\nreturn\n"
        )
    };
    assert_eq!(cut_short(shader(4 * 4096).as_bytes(), &Options::default()), [Passes::empty(); 2]);
    assert_eq!(cut_short(shader(4 * 4097).as_bytes(), &Options::default()), [Passes::PROMOTE_ARRAYS; 2]);
}

/// Flattening the if needs an id for each discard in it.
#[test]
fn a_pass_that_runs_out_of_ids_is_reported() {
    let text = format!(
        "kiln-ir 1\nshader fragment\n@in = variable input f32 bytes=4\n@log = variable global bytes=4\nentry:\n\
         %x = load f32 @in, 0\n%c = flt %x, 1.0\n%d = flt %x, 0.0\n{}branch %c, then, done merge done\nthen:\n{}jump done\n\
         done:\nreturn\n",
        "store @log, 0, %x\n".repeat(65_500),
        "discard %d\n".repeat(6)
    );
    let (memory, options) = (&mut vec![0; 16 * ARENA_BYTES], &Options::default());
    let optimized = with_ir(text.as_bytes(), memory, options, |ir, arena| {
        assert!(ir.record_count() + 6 > usize::from(u16::MAX), "{} records", ir.record_count());
        passes::optimize(ir, arena.scratch(), options)
    });
    assert!(optimized.unwrap().cut_short().contains(Passes::IF_CONVERT));
}

#[test]
fn a_pair_reports_for_each_shader() {
    let (vertex, plain) = (include_bytes!("../../examples/shaders/lit.vert.spv"), Options::default());
    let fragment = "kiln-ir 1\nshader fragment\n@log = variable global bytes=4\nentry:\njump head\nhead: loop merge done\n\
                    %i = phi i32 [entry: 0], [more: %next]\nstore @log, 0, %i\n%next = add %i, 1\n%end = eq %next, 9\n\
                    branch %end, done, more merge more\nmore:\njump head\ndone:\nreturn\n";
    let (memory, mut frugal) = (&mut vec![0; ARENA_BYTES], plain);
    frugal.unroll_budget = 1;
    let pair = compile_pair([vertex, fragment.as_bytes()], memory, [&plain, &frugal], &TARGET).unwrap();
    assert_eq!([pair.vertex.passes_cut_short, pair.fragment.passes_cut_short], [Passes::empty(), Passes::UNROLL]);
}

#[test]
#[ignore = "needs the corpus"]
fn the_estimate_is_enough_and_the_first_size_to_try_is_near_the_need() {
    judge_estimates(memory_estimate, |shader| (std::fs::read(&shader.files.spirv).unwrap(), Options::default()));
}

#[test]
#[ignore = "needs the corpus"]
fn the_estimate_for_text_is_enough_and_its_first_size_to_try_is_near_the_need() {
    judge_estimates(glsl_memory_estimate, |shader| {
        let source = kiln_test_support::text::original("apps", shader);
        let options = source.options(Options::default());
        (source.text, options)
    });
}

fn judge_estimates(estimate: fn(usize) -> usize, read: fn(&corpus::Shader) -> (Vec<u8>, Options<'static>)) {
    let memory = &mut vec![0; ARENA_BYTES];
    let (mut estimates, mut tries) = (Vec::new(), Vec::new());
    for shader in corpus::shaders("apps") {
        let (input, options) = &read(&shader);
        let Ok(need) = compile(input, memory, options, &TARGET).map(|program| program.peak_bytes) else { continue };
        assert!(estimate(input.len()) >= need, "{} needs {need} bytes", shader.name);
        let (_, first_try) = compile(input, &mut [], options, &TARGET).unwrap_err().room().unwrap();
        estimates.push(estimate(input.len()) as f64 / need as f64);
        tries.push(first_try as f64 / need as f64);
    }
    [&mut estimates, &mut tries].into_iter().for_each(|ratios| ratios.sort_by(f64::total_cmp));
    let [tenth, median, most] = [tries.len() / 10, tries.len() / 2, tries.len() - 1];
    println!(
        "{} shaders. Estimate over need: median {:.1}, most {:.1}",
        tries.len(),
        estimates[median],
        estimates[most]
    );
    println!(
        "First size to try over need: tenth {:.2}, median {:.1}, most {:.1}",
        tries[tenth], tries[median], tries[most]
    );
    assert!(estimates[median] < 14.0 && tries[tenth] >= 1.0 && tries[most] < 5.0);
}
