//! Reads SPIR-V into canonical IR, inlining calls and building SSA as it goes.
//!
//! One pass over the declarations fills a table keyed by id. A light scan finds the functions and their blocks.
//! Then the entry point is walked in structured order, and each instruction becomes scalar IR at once.
//!
//! Two things cannot be known in time without a dearer scan, and are rare: that a variable will be indexed at run
//! time, and that an id will be used after its region has closed. So the reader assumes neither, marks the ids for
//! which it was wrong, and starts again.

mod access;
mod arithmetic;
mod bits;
mod calls;
mod composites;
mod constants;
mod control;
mod decorations;
mod dispatch;
mod entry;
mod formulas;
mod glsl;
mod ids;
mod images;
mod interface;
mod layout;
mod limits;
mod matrices;
mod members;
mod op;
mod pointers;
mod preamble;
mod quotients;
mod rays;
mod scan;
mod switch;
mod synchronisation;
mod tables;
mod types;
mod values;
mod variables;
mod words;

use crate::Options;
use crate::arena::{Arena, List, Scratch};
use crate::error::{Error, Place, Result};
use crate::ir::{Builder, FastMath, Flow, Initial, Ir, Stage, Value, Var};
use ids::Ids;
use limits::MAX_STEPS;
use words::Module;

/// Reads one entry point of a SPIR-V module into the front of `arena`.
///
/// `bytes` may have either byte order and any alignment. `scratch` may come from `arena`; all that is taken from it
/// is given back. The IR is canonical, and verifies.
///
/// # Errors
/// The module is invalid, uses something unsupported or is over a limit, or a buffer is too small.
pub fn read<'a>(bytes: &[u8], arena: &'a Arena<'a>, scratch: Scratch<'_>, options: &Options) -> Result<Ir<'a>> {
    let mut ir = Ir::new(arena, Stage::Vertex)?;
    ir.edit(scratch, |ir, scratch| {
        let module = Module::open(bytes, scratch)?;
        let mut ids = Ids::new(scratch, module.id_bound, module.words.len())?;
        let mut progress = Progress { steps_left: MAX_STEPS, must_retry: false, has_escapes: false };
        loop {
            let result = scratch.scope(|scratch| attempt(module, ir, &mut ids, &mut progress, scratch, options));
            if !progress.must_retry || progress.steps_left == 0 {
                return result;
            }
            progress.must_retry = false;
            ids.forget_entries();
            ir.start(Stage::Vertex)?;
        }
    })?;
    ir.facts.folded_under = Some(options.rewrites());
    ir.facts.has_chained_offsets = ir.enables().is_some();
    ir.edit(scratch, |ir, scratch| ir.validate(scratch, options))?;
    Ok(ir)
}

/// What lasts from one attempt to the next, beside the marks on ids.
#[derive(Clone, Copy)]
struct Progress {
    steps_left: u32,
    /// This attempt has marked an id, and goes on only to find more.
    must_retry: bool,
    has_escapes: bool,
}

fn attempt(
    module: Module<'_>,
    ir: &mut Ir<'_>,
    ids: &mut Ids<'_>,
    progress: &mut Progress,
    scratch: Scratch<'_>,
    options: &Options,
) -> Result<()> {
    let mut reader = Reader::new(module, ir, ids.reborrow(), *progress, scratch, options)?;
    let result = reader.read_module(scratch);
    *progress = reader.progress;
    // Once the builder has failed its values mean nothing, so any later complaint is not the input's fault.
    reader.flow.builder.status().and(result).map_err(|error| error.at(Place::Word(reader.at)))?;
    reader.flow.finish().map(drop)
}

struct Reader<'r, 'a> {
    module: Module<'r>,
    options: &'r Options<'r>,
    /// The word at which the current instruction starts.
    at: u32,
    progress: Progress,
    ids: Ids<'r>,
    flow: Flow<'r, 'a, 'r>,
    /// The permissions of float operations that are not marked as precise.
    math: FastMath,
    has_precise: bool,
    entry: entry::EntryPoints,

    notes: List<'r, decorations::Note>,
    types: List<'r, types::TypeInfo>,
    members: List<'r, types::Member>,
    /// The scalars of matrices, arrays and structs.
    pool: List<'r, Value>,
    pointers: List<'r, pointers::Pointer>,
    /// The offsets among which pointers with a small run-time index choose.
    choices: List<'r, u32>,
    /// The parts of an aggregate that a walk has entered.
    walk: List<'r, pointers::Step>,
    /// The layout or the name that is being put together.
    layout: List<'r, u8>,
    pieces: List<'r, members::Piece>,
    default_block: variables::DefaultBlock,
    fills: List<'r, tables::Fill>,
    /// How much of the pool those refer to, which must outlast the calls that added it.
    kept_pool: u32,
    /// In the order of their results' ids.
    quotients: List<'r, quotients::Quotient>,

    functions: List<'r, scan::Function>,
    escapes: List<'r, values::Escape>,
    constructs: List<'r, control::Construct>,
    callers: List<'r, calls::Caller>,
    call: calls::Call,
    /// The id of the current block.
    block: u32,
    /// True in the lanes that are falling from one case of a switch into the next.
    falls_through: Var,
}

impl<'r, 'a> Reader<'r, 'a> {
    fn new(
        module: Module<'r>,
        ir: &'r mut Ir<'a>,
        ids: Ids<'r>,
        progress: Progress,
        scratch: Scratch<'r>,
        options: &'r Options<'r>,
    ) -> Result<Self> {
        let words = module.words.len();
        let builder = Builder::new(ir, scratch, options.rewrites(), words / 8)?;
        let mut flow = Flow::new(builder, scratch, words / 16)?;
        Ok(Self {
            module,
            options,
            at: 0,
            progress,
            ids,
            math: if options.strict_math { FastMath::empty() } else { FastMath::all() },
            has_precise: false,
            entry: entry::EntryPoints::default(),
            notes: scratch.list(words / 14)?,
            types: scratch.list(16)?,
            members: scratch.list(8)?,
            pool: scratch.list(64)?,
            pointers: scratch.list(16)?,
            choices: scratch.list(0)?,
            walk: scratch.list(2)?,
            layout: scratch.list(256)?,
            pieces: scratch.list(0)?,
            default_block: variables::DefaultBlock::default(),
            fills: scratch.list(0)?,
            kept_pool: 0,
            quotients: scratch.list(0)?,
            functions: scratch.list(2)?,
            escapes: scratch.list(0)?,
            constructs: scratch.list(3)?,
            callers: scratch.list(0)?,
            call: calls::Call::default(),
            block: 0,
            falls_through: flow.declare(1, Initial::Zero)?,
            flow,
        })
    }

    fn read_module(&mut self, scratch: Scratch) -> Result<()> {
        self.read_preamble()?;
        let first_function = self.at;
        self.spend(self.module.words.len() as u32 / 8)?;
        self.scan_functions()?;
        self.at = first_function;
        self.read_modes()?;
        self.flow.builder.math = self.math;
        self.read_body()?;
        self.flow.end_root()?;
        if self.fills.is_empty() || self.progress.must_retry { Ok(()) } else { self.fill_tables(scratch) }
    }

    #[cfg_attr(not(small), inline(always))]
    fn builder(&mut self) -> &mut Builder<'r, 'a, 'r> {
        &mut self.flow.builder
    }

    /// Counts work against the limit that keeps a small module from taking long.
    #[cfg_attr(not(small), inline(always))]
    fn spend(&mut self, steps: u32) -> Result<()> {
        self.progress.steps_left = self.progress.steps_left.saturating_sub(steps);
        if self.progress.steps_left == 0 {
            return Err(Error::limit(MAX_STEPS, "words and scalars read, with every call inlined"));
        }
        Ok(())
    }
}
