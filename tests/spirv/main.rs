//! The SPIR-V reader and writer.

mod damage;
mod features;
mod forms;
mod indices;
mod members;
mod outputs;
mod refusals;
mod spellings;
mod stand_in;
mod tools;
mod values;
mod writer;

use std::path::{Path, PathBuf};
use std::{fs, panic};

use ::spirv::Capability;
use anyhow::{Result, anyhow};
use kiln_emulate::{Case, Interpreter, Outcome, Word, simulate};
use kiln_test_support::{corpus, module};
use shaderkiln::ir::Level;
use shaderkiln::r600::{Chip, Target};
use shaderkiln::{Error, Options, Passes, compile, passes, spirv, with_ir};

const FAST_MATH_TOLERANCE: f32 = 1e-3;

/// The instructions that a driver may fuse or regroup, unless they are `NoContraction`.
const FLOAT_ARITHMETIC: [::spirv::Op; 9] = {
    use ::spirv::Op::*;
    [FAdd, FSub, FMul, FDiv, Dot, VectorTimesScalar, MatrixTimesVector, VectorTimesMatrix, MatrixTimesMatrix]
};

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn files_in(folder: &str) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(in_project(folder)).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap().to_string_lossy().into_owned()
}

/// The committed modules, with their names.
fn samples() -> Vec<(String, Vec<u8>)> {
    let modules =
        files_in("examples/shaders").into_iter().filter(|path| path.extension().is_some_and(|end| end == "spv"));
    modules.map(|path| (file_name(&path), fs::read(path).unwrap())).collect()
}

fn sample(name: &str) -> Vec<u8> {
    fs::read(in_project(&format!("examples/shaders/{name}.spv"))).unwrap()
}

/// Gives `test` each module, and fails afterwards if any of them did.
fn test_all(modules: &[(String, Vec<u8>)], mut test: impl FnMut(&str, &[u8]) -> Result<()>) {
    let failed = modules.iter().filter_map(|(name, module)| {
        let result = panic::catch_unwind(panic::AssertUnwindSafe(|| test(name, module)));
        Some(format!("{name}: {:#}", result.unwrap_or(Err(anyhow!("it panicked"))).err()?))
    });
    let failures: Vec<_> = failed.collect();
    assert!(!modules.is_empty() && failures.is_empty(), "{}", failures.join("\n"));
}

fn options(passes: Passes, strict_math: bool) -> Options<'static> {
    let mut options = Options::default();
    (options.passes, options.strict_math, options.specialization_defaults) = (passes, strict_math, true);
    options
}

/// As `Outcome::admits`, which knows only of words, for buffers that may hold doubles.
fn admit(module: &[u8], wanted: &Outcome, mut got: Outcome, tolerance: f32) -> Result<()> {
    let has_doubles = module::has_capability(module, Capability::Float64);
    let double = |[low, high]: &[Word; 2]| f64::from_bits(u64::from(high.bits) << 32 | u64::from(low.bits));
    for (wanted, got) in wanted.buffers.iter().zip(&mut got.buffers).filter(|_| has_doubles && tolerance > 0.0) {
        for (wanted, got) in wanted.words.as_chunks().0.iter().zip(got.words.as_chunks_mut().0) {
            let is_plausible = (1e-9..1e9).contains(&double(wanted).abs());
            if is_plausible && (double(got) / double(wanted) - 1.0).abs() < tolerance.into() {
                *got = *wanted;
            }
        }
    }
    wanted.admits(&got, tolerance).map_err(|miss| anyhow!(miss))
}

/// A control shader need not declare its domain.
fn cypress() -> Target<'static> {
    let mut target = Target::new(Chip::Cypress);
    target.key.domain = Some(shaderkiln::r600::registers::Domain::Triangles);
    target
}

/// Memory for one shader after another.
struct Kiln {
    arena: Vec<u8>,
    output: Vec<u8>,
}

impl Kiln {
    fn new() -> Self {
        Self { arena: vec![0xA5; 8 << 20], output: vec![0xA5; 2 << 20] }
    }

    fn read(&mut self, module: &[u8], options: &Options) -> Result<(), Error> {
        with_ir(module, &mut self.arena, options, |ir, arena| {
            ir.verify(arena.scratch(), Level::Canonical).unwrap();
            Ok(())
        })
    }

    /// Panics if what is written cannot take the place of `module`, where that is SPIR-V.
    fn rewrite(&mut self, module: &[u8], options: &Options) -> Result<Vec<u8>, Error> {
        let length = with_ir(module, &mut self.arena, options, |ir, arena| {
            passes::optimize(ir, arena.scratch(), options)?;
            spirv::write(ir, arena.scratch(), &mut self.output)
        })?;
        if module.starts_with(&::spirv::MAGIC_NUMBER.to_le_bytes()) {
            stand_in::check(module, &self.output[..length]).unwrap();
        }
        Ok(self.output[..length].to_vec())
    }

    fn random_case(&mut self, module: &[u8], seed: u64) -> Result<Case, Error> {
        with_ir(module, &mut self.arena, &options(Passes::empty(), true), |ir, _| Ok(Case::random(ir, seed, 2)))
    }

    /// Interprets the module as it was read.
    fn run(&mut self, module: &[u8], options: &Options, case: &Case) -> Result<Vec<Outcome>, Error> {
        with_ir(module, &mut self.arena, options, |ir, arena| {
            ir.verify(arena.scratch(), Level::Canonical)?;
            let mut interpreter = Interpreter::new(ir);
            interpreter.leaves_nans_open = true;
            interpreter.run(case)
        })
    }

    /// Fails unless `other`, read under `reading`, gives the values of `original` on random input.
    fn compare(&mut self, original: &[u8], other: &[u8], reading: &Options, tolerance: f32) -> Result<()> {
        let case = self.random_case(original, 0)?;
        // Fast math leaves a NaN unspecified, such as that of `pow(-1, 2)`, and only a fast reference knows so.
        let wanted = self.run(original, &options(Passes::empty(), tolerance == 0.0), &case)?;
        for (wanted, got) in wanted.iter().zip(self.run(other, reading, &case)?) {
            admit(original, wanted, got, tolerance)?;
        }
        Ok(())
    }

    /// The same under fast math, for the machine code of `other`.
    fn compare_simulated(&mut self, original: &[u8], other: &[u8], reading: &Options) -> Result<()> {
        let case = self.random_case(original, 0)?;
        let wanted = self.run(original, &options(Passes::empty(), false), &case)?;
        anyhow::ensure!(wanted.iter().any(|outcome| !outcome.unspecified), "the case defines nothing");
        let got = simulate(&compile(other, &mut self.arena, reading, &cypress())?, &case)?;
        Outcome::all_admit(&wanted, &got, FAST_MATH_TOLERANCE).map_err(|miss| anyhow!("simulated: {miss}"))
    }
}
