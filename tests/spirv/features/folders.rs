//! Every check of a written module, on any folders of modules. `KILN_MODULES` lists them as `PATH` does; without it they
//! are the samples. What is refused as unsupported is counted and printed, and anything else fails.

use std::collections::BTreeMap;
use std::{env, fs};

use ::spirv::ExecutionMode::LocalSize;
use anyhow::{Context, Result, bail};
use kiln_emulate::{Case, Outcome, simulate};
use shaderkiln::internal::float::{from_f64, to_f64};
use shaderkiln::ir::{Stage, Type};
use shaderkiln::{ErrorKind, Options, Passes, Specialization, compile, spirv, with_ir};

use super::own_folder;
use crate::module::{bytes, instructions, starts, words};
use crate::{FAST_MATH_TOLERANCE, Kiln, admit, cypress, file_name, files_in, options, stand_in, test_all};

/// `NAME:STAGE` of each.
fn entry_points(module: &[u8]) -> Vec<Option<String>> {
    let names = instructions(module).filter(|(op, _)| *op == ::spirv::Op::EntryPoint).map(|(_, words)| {
        let name = bytes(&words[2..]).into_iter().take_while(|&byte| byte != 0).map(char::from);
        Some(format!("{}:{}", String::from_iter(name), Stage::ALL.get(words[0] as usize)?.name()))
    });
    Some(Vec::from_iter(names)).filter(|names| names.len() > 1).unwrap_or(vec![None])
}

/// Another value for each specialisation constant.
fn changed_constants(kiln: &mut Kiln, module: &[u8], options: &Options) -> Result<Vec<Specialization>> {
    Ok(with_ir(module, &mut kiln.arena, options, |ir, _| {
        let changed = ir.globals().filter_map(|value| {
            let (constant, ty) = (ir.specialization(value)?, ir[value].ty());
            let bits = match ty {
                Type::BOOL => constant.bits ^ 1,
                _ if ty.is_float() => from_f64(ty, 0.75 * to_f64(ty, constant.bits) + 0.125),
                _ => constant.bits.wrapping_add(1),
            };
            Some(Specialization { bits, ..constant })
        });
        Ok(changed.collect())
    })?)
}

/// The case and what the source gives for it, unless that is over the interpreter's limits.
fn reference(kiln: &mut Kiln, module: &[u8], options: &Options) -> Result<Option<(Case, Vec<Outcome>)>> {
    let case = with_ir(module, &mut kiln.arena, options, |ir, _| Ok(Case::random(ir, 0, 2)))?;
    match kiln.run(module, options, &case) {
        Err(error) if error.kind() == ErrorKind::Limit => Ok(None),
        outcomes => Ok(Some((case, outcomes?))),
    }
}

/// The same shader with one invocation in a workgroup, if it has a plain size.
fn without_races(module: &[u8]) -> Option<Vec<u8>> {
    let mut words = words(module);
    let is_size =
        |&at: &usize| words[at] == 6 << 16 | ::spirv::Op::ExecutionMode as u32 && words[at + 2] == LocalSize as u32;
    let at = starts(&words).into_iter().find(is_size)?;
    words[at + 3..at + 6].fill(1);
    Some(bytes(&words))
}

/// Gives what became of the module.
fn check(kiln: &mut Kiln, module: &[u8]) -> Result<&'static str> {
    let written = match spirv::optimize(module, &mut kiln.arena, &Options::default(), &mut kiln.output) {
        Ok(done) => kiln.output[..done.bytes].to_vec(),
        Err(error) if error.kind() == ErrorKind::Unsupported => return Ok("refused"),
        Err(error) => bail!(error),
    };
    // Some producers count on the scalar layout even in version 1.0.
    own_folder().validate_with(&written, "--scalar-block-layout")?;
    stand_in::check(module, &written)?;
    let mut verdict = "written, and run";
    for entry in entry_points(module) {
        let mut reading = Options::default();
        reading.entry = entry.as_deref();
        let changed = changed_constants(kiln, module, &reading)?;
        for specializations in [&[][..]].into_iter().chain((!changed.is_empty()).then_some(&changed[..])) {
            let mut reading: Options = options(Passes::empty(), false);
            (reading.entry, reading.specializations) = (entry.as_deref(), specializations);
            let Some((case, wanted)) = reference(kiln, module, &reading)? else {
                verdict = "written, and too long to run";
                continue;
            };
            for (wanted, got) in wanted.iter().zip(kiln.run(&written, &reading, &case)?) {
                admit(module, wanted, got, FAST_MATH_TOLERANCE)?;
            }
            reading.passes = Passes::all();
            // The simulator stops at what the interpreter only marks.
            let is_defined = |outcome: &Outcome| {
                let mut words = outcome.buffers.iter().chain(&outcome.images).flat_map(|contents| &contents.words);
                !outcome.unspecified && words.all(|word| word.defined == u32::MAX)
            };
            match compile(module, &mut kiln.arena, &reading, &cypress()) {
                Ok(program) if wanted.iter().all(is_defined) => {
                    for (wanted, got) in wanted.iter().zip(simulate(&program, &case)?) {
                        admit(module, wanted, got, FAST_MATH_TOLERANCE).context("simulated")?;
                    }
                }
                Err(error) if !matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::Limit) => bail!(error),
                _ => {}
            }
        }
    }
    Ok(verdict)
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn each_module_is_written_to_stand_in_for_its_source() {
    let (folders, mut kiln) = (env::var("KILN_MODULES").unwrap_or("examples/shaders".into()), Kiln::new());
    let mut modules = Vec::new();
    for folder in folders.split(':') {
        let paths = files_in(folder).into_iter().filter(|path| path.extension().is_some_and(|end| end == "spv"));
        modules.extend(paths.map(|path| (format!("{folder} {}", file_name(&path)), fs::read(path).unwrap())));
    }
    let mut counts = BTreeMap::<_, u32>::new();
    let all = std::panic::AssertUnwindSafe(|| {
        test_all(&modules, |name, module| {
            let folder = name.rsplit_once(' ').unwrap().0.to_owned();
            // Tests of compilers often have all their invocations write one place, and then the order decides.
            let verdict = check(&mut kiln, module).or_else(|error| {
                check(&mut kiln, &without_races(module).ok_or(error)?)
                    .map(|_| "written, and run one invocation at a time")
            });
            verdict.map(|verdict| *counts.entry((folder, verdict)).or_default() += 1)
        })
    });
    let result = std::panic::catch_unwind(all);
    counts.iter().for_each(|((folder, verdict), count)| println!("{folder}: {count} {verdict}"));
    assert!(result.is_ok() && counts.keys().any(|(_, verdict)| verdict.starts_with("written")));
}
