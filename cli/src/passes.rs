//! `kiln passes`

use std::io::Write;

use shaderkiln::passes::Pass;

use crate::Status;

pub fn run(out: &mut dyn Write) -> Status {
    let width = Pass::ALL.iter().map(|pass| pass.name.len()).max().unwrap_or_default();
    for pass in Pass::ALL {
        writeln!(out, "{:width$}  {}", pass.name, pass.purpose)?;
    }
    Ok(true)
}
