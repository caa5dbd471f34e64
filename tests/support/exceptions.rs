//! Named exceptions to what a test asks of the corpus. One that is missing fails, and so does one that is not needed.

use std::collections::BTreeMap;

use crate::corpus::is_picked;

/// A reason, and the names that it excuses.
pub type Exception = (&'static str, &'static [&'static str]);

/// What a test has seen go wrong, by name.
#[derive(Default)]
pub struct Misses(BTreeMap<String, String>);

impl Misses {
    pub fn add(&mut self, name: &str, what: impl ToString) {
        self.0.entry(name.into()).or_insert_with(|| what.to_string());
    }

    /// Fails unless the misses are just the `exceptions`, of those that `CORPUS` picks.
    #[track_caller]
    pub fn assert_are(&self, exceptions: &[Exception]) {
        let mut wrong = Vec::new();
        for (reason, names) in exceptions {
            let needless = names.iter().filter(|name| is_picked(name) && !self.0.contains_key(**name));
            wrong.extend(needless.map(|name| format!("{name} no longer needs its exception: {reason}")));
        }
        let is_excused = |name: &str| exceptions.iter().any(|(_, names)| names.contains(&name));
        let unexcused = self.0.iter().filter(|(name, _)| !is_excused(name));
        wrong.extend(unexcused.map(|(name, what)| format!("{name}: {what}")));
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    }
}

/// For a test that takes only some of the corpus at a time: an exception is a part of the names that it excuses.
pub struct Verdicts {
    exceptions: &'static [Exception],
    wrong: Vec<String>,
}

impl Verdicts {
    pub fn new(exceptions: &'static [Exception]) -> Self {
        Self { exceptions, wrong: Vec::new() }
    }

    /// Says whether it passed, and prints a failure that is excused.
    pub fn note(&mut self, name: &str, result: anyhow::Result<()>) -> bool {
        let excuse = self.exceptions.iter().find(|(_, parts)| parts.iter().any(|part| name.contains(part)));
        match (&result, excuse) {
            (Ok(()), None) => {}
            (Err(failure), Some((reason, _))) => println!("  {name} {reason} ({failure:#})"),
            (Err(failure), None) => self.wrong.push(format!("{name} {failure:#}")),
            (Ok(()), Some(_)) => self.wrong.push(format!("{name} passes, so it needs no explanation")),
        }
        result.is_ok()
    }

    #[track_caller]
    pub fn assert_all_explained(&self) {
        assert!(self.wrong.is_empty(), "{}", self.wrong.join("\n"));
    }
}
