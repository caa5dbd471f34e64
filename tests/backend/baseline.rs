//! Holds the code's figures and the peak memory on the corpus's applications against `baseline.tsv`.
//!
//! No total may grow. `KILN_BASELINE=write` writes the file anew.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::{env, fs};

use shaderkiln::r600::{Chip, Target, decode};
use shaderkiln::{Options, compile};

use crate::exceptions::{Exception, Misses};
use crate::{ARENA_BYTES, corpus};

const CHIPS: [Chip; 3] = [Chip::Cypress, Chip::Rv730, Chip::Cayman];
const FIGURES: [&str; 6] = ["groups", "dwords", "gprs", "alu_clauses", "fetch_clauses", "peak_bytes"];

/// The shaders that some of these chips refuse.
const REFUSED: &[Exception] = &[
    (
        "R700 cannot write memory",
        &["asymptote/blend.frag", "asymptote/compress.frag", "asymptote/count.frag", "asymptote/zero.frag"],
    ),
    ("R700 has no compute shaders", &["asymptote/sum2.comp", "asymptote/sum2fast.comp", "asymptote/sum3.comp"]),
];

/// Each program's key and figures. The key has the module's size, which tells a newer package's shader from a change.
fn measure() -> Vec<(String, Vec<u64>)> {
    let (mut memory, mut rows) = (vec![0; ARENA_BYTES], Vec::new());
    let mut refused = Misses::default();
    for shader in corpus::shaders("apps") {
        let spirv = fs::read(&shader.files.spirv).unwrap();
        for chip in CHIPS {
            let program = compile(&spirv, &mut memory, &Options::default(), &Target::new(chip));
            let Ok(program) = program.inspect_err(|error| refused.add(&shader.name, format!("{chip}: {error}"))) else {
                continue;
            };
            let counts = decode::count(program.code, chip).unwrap();
            let (gprs, peak) = (program.registers.gprs(), program.peak_bytes as u32);
            let figures = [counts.groups, counts.dwords, gprs, counts.alu_clauses, counts.fetch_clauses, peak];
            rows.push((format!("{} {} {chip}", shader.name, spirv.len()), figures.map(u64::from).to_vec()));
        }
    }
    refused.assert_are(REFUSED);
    rows
}

#[test]
#[ignore = "needs the corpus"]
fn no_figure_is_worse_than_the_baseline() {
    let (path, rows) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/backend/baseline.tsv"), measure());
    if env::var("KILN_BASELINE").is_ok_and(|action| action == "write") {
        let cells = |figures: &[u64]| figures.iter().map(|figure| format!("\t{figure}")).collect::<String>();
        let lines: String = rows.iter().map(|(key, figures)| format!("{key}{}\n", cells(figures))).collect();
        fs::write(&path, format!("shader bytes chip\t{}\n{lines}", FIGURES.join("\t"))).unwrap();
    }
    let text = fs::read_to_string(&path).unwrap();
    let parse = |(key, cells): (_, &str)| (key, cells.split('\t').map(|cell| cell.parse().unwrap()).collect());
    let baseline: HashMap<&str, Vec<u64>> =
        text.lines().skip(1).filter_map(|line| line.split_once('\t')).map(parse).collect();
    let pairs: Vec<_> = rows.iter().filter_map(|(key, now)| Some((key, baseline.get(key.as_str())?, now))).collect();
    let (measured, filter): (HashSet<_>, String) =
        (rows.iter().map(|(key, _)| key.as_str()).collect(), env::var("CORPUS").unwrap_or_default());
    let recorded: HashSet<_> = baseline.keys().copied().filter(|key| key.contains(&filter)).collect();
    let unpaired: BTreeSet<_> = measured.symmetric_difference(&recorded).collect();
    assert!(unpaired.is_empty(), "these programs are only in the baseline, or only in the corpus: {unpaired:#?}");
    for (key, before, now) in pairs.iter().filter(|(_, before, now)| before != now) {
        println!("{key}: {before:?} -> {now:?}");
    }
    for (column, figure) in FIGURES.into_iter().enumerate() {
        let (before, now) =
            pairs.iter().fold((0, 0), |sums, (_, before, now)| (sums.0 + before[column], sums.1 + now[column]));
        assert!(now <= before, "{figure} grew from {before} to {now}; the columns above are {FIGURES:?}");
    }
}
