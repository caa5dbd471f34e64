//! Compares the board's outcomes with the host's, and shows them.

use comfy_table::{CellAlignment, Table, presets};

use crate::board::Outcome;

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    /// Both made the same bytes.
    Same,
    /// Both refused it, in the same words.
    Refused,
    /// The board ran short, and named a larger size to try.
    NoRoom,
    Differs,
}

pub struct Row {
    pub name: String,
    pub board: Outcome,
    pub stack_bytes: u32,
    pub verdict: Verdict,
}

impl Verdict {
    pub fn of(board: &Outcome, host: &Outcome, arena_bytes: u32) -> Self {
        match (board, host) {
            (Outcome::Made { bytes, .. }, Outcome::Made { bytes: ours, .. }) if bytes == ours => Self::Same,
            (Outcome::Refused { try_bytes: Some(bytes), .. }, _) if *bytes > arena_bytes => Self::NoRoom,
            (Outcome::Refused { message, .. }, Outcome::Refused { message: ours, .. }) if message == ours => {
                Self::Refused
            }
            _ => Self::Differs,
        }
    }

    fn words(self) -> &'static str {
        match self {
            Self::Same => "same as the host",
            Self::Refused => "refused, as on the host",
            Self::NoRoom => "refused for room",
            Self::Differs => "DIFFERENT from the host",
        }
    }
}

pub fn table<'r>(rows: impl Iterator<Item = &'r Row>) -> Table {
    let mut table = Table::new();
    table.load_style(presets::ASCII_MARKDOWN).set_header(["shader", "bytes", "arena", "stack", "result"]);
    for Row { name, board, stack_bytes, verdict } in rows {
        let [bytes, peak, result] = match board {
            Outcome::Made { bytes, peak_bytes } => {
                [bytes.len().to_string(), peak_bytes.to_string(), verdict.words().into()]
            }
            Outcome::Refused { message, .. } => {
                [String::new(), String::new(), format!("{}: {message}", verdict.words())]
            }
        };
        table.add_row([name.clone(), bytes, peak, stack_bytes.to_string(), result]);
    }
    table.column_iter_mut().skip(1).take(3).for_each(|column| column.set_cell_alignment(CellAlignment::Right));
    table
}

pub fn summary(rows: &[Row], arena_bytes: u32) -> String {
    let counts = [Verdict::Same, Verdict::Refused, Verdict::NoRoom, Verdict::Differs]
        .map(|verdict| format!("{:6} {}\n", rows.iter().filter(|row| row.verdict == verdict).count(), verdict.words()));
    let stack = rows.iter().map(|row| row.stack_bytes).max().unwrap_or_default();
    format!("{}{stack:6} bytes of stack at most, beside an arena of {arena_bytes}", counts.concat())
}
