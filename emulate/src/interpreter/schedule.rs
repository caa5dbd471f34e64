//! Takes turns among the threads of a quad or a workgroup.
//!
//! A thread runs until it needs the others: at a derivative, a barrier or the end of a loop's round. Those that wait
//! highest in the order go on together, which brings a structured shader's threads together again wherever they can be.

use std::cell::Cell;
use std::collections::BTreeMap;

use shaderkiln::internal::{OpTable, Traits, limit};
use shaderkiln::ir::{Ir, Op, Stage, Value};
use shaderkiln::{Error, Place, internal};

use super::Interpreter;
use super::memory::Memory;
use super::rays::Query;
use super::regions::Regions;
use super::thread::Thread;
use crate::Result;
use crate::operands;
use crate::texture::Texture;
use crate::{Binding, Invocation, Outcome};

pub(super) const QUAD: usize = 4;
const MAX_WORKGROUP: u32 = 1024;
/// The most bytes of private and shared variables at one time. Each takes four, with what is known of it.
const MAX_LOCAL_BYTES: u32 = 1 << 25;

/// One invocation of a case, under way.
pub(super) struct Run<'r> {
    pub shader: &'r Interpreter<'r>,
    pub invocation: &'r Invocation,
    pub threads: Vec<Thread>,
    /// The invocation's buffers, in its order.
    pub buffers: Vec<Memory>,
    /// What the blocks with initial values hold if the invocation has no buffer for them.
    pub initial_blocks: BTreeMap<Binding, Memory>,
    pub push_constants: Memory,
    pub images: BTreeMap<Binding, Texture>,
    /// The memory of variables that are not bound, made on first use.
    pub locals: BTreeMap<Local, Memory>,
    pub queries: BTreeMap<Local, Query>,
    pub regions: Regions,
    pub urb: Memory,
    /// How many vertices a geometry shader has emitted.
    pub emitted: u32,
    pub workgroup: [u32; 3],
    pub outcome: Outcome,
    /// Whether a derivative was taken without a pixel that it needs.
    pub lacked_a_neighbour: Cell<bool>,
    local_bytes: u32,
    steps: u32,
}

/// One instance of a variable.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Local {
    pub variable: u16,
    pub element: u32,
    /// The thread that it belongs to, unless all share it.
    pub owner: Option<usize>,
}

pub(super) fn variable_of(ir: &Ir, local: &Local) -> Value {
    ir.value(local.variable.into()).expect("the id is that of a variable")
}

impl<'r> Run<'r> {
    pub(super) fn new(shader: &'r Interpreter<'r>, invocation: &'r Invocation) -> Result<Self> {
        let mut images = BTreeMap::new();
        for texture in &invocation.textures {
            images.extend(texture.image()?.map(|image| (texture.at, image)));
        }
        Ok(Self {
            shader,
            invocation,
            threads: Vec::new(),
            buffers: invocation.buffers.iter().map(|buffer| Memory::from_words(&buffer.words)).collect(),
            initial_blocks: shader
                .initial_blocks
                .iter()
                .map(|block| (block.at, Memory::from_words(&block.words)))
                .collect(),
            push_constants: Memory::from_words(&invocation.push_constants),
            images,
            locals: BTreeMap::new(),
            queries: BTreeMap::new(),
            regions: Regions::default(),
            urb: Memory::default(),
            emitted: 0,
            workgroup: [0; 3],
            outcome: Outcome::default(),
            lacked_a_neighbour: Cell::new(false),
            local_bytes: 0,
            steps: 0,
        })
    }

    pub(super) fn workgroup_size(&self) -> [u32; 3] {
        self.shader.ir.header().workgroup_size.map(|length| length.max(1).into())
    }

    pub(super) fn workgroups(&self) -> [u32; 3] {
        self.invocation.workgroups.unwrap_or([1; 3])
    }

    pub(super) fn dispatch(&mut self) -> Result<()> {
        let size = self.workgroup_size().into_iter().fold(1, u32::saturating_mul);
        if size > MAX_WORKGROUP {
            return Err(limit(MAX_WORKGROUP, "invocations in a workgroup"));
        }
        let counts = self.workgroups();
        for index in 0..counts.into_iter().fold(1, u32::saturating_mul) {
            self.workgroup = unflatten(index, counts);
            self.group(size as usize)?;
        }
        Ok(())
    }

    /// The pixel is thread 0. The others run only if it could see them.
    pub(super) fn quad(&mut self) -> Result<()> {
        let ir = self.shader.ir;
        self.group(if ir.body().any(|value| ir[value].op().is(Traits::CONVERGENT)) { QUAD } else { 1 })
    }

    /// Runs `count` new threads to their ends.
    pub(super) fn group(&mut self, count: usize) -> Result<()> {
        let shader = self.shader;
        self.threads = (0..count).map(|index| Thread::new(shader, index)).collect();
        (self.locals, self.local_bytes) = (BTreeMap::new(), 0);
        if shader.ir.stage().is_ray_tracing() {
            self.receive()?;
            self.enter_regions()?;
        } else if shader.ir.stage() == Stage::Mesh {
            self.receive()?;
        }
        let mut together: Vec<usize> = (0..count).collect();
        while let Some(&first) = together.first() {
            let at = self.threads[first].at;
            // Nobody moves on until all have had their look at the others.
            together.iter().try_for_each(|&thread| self.execute(thread, at).map_err(placed(at)))?;
            for &thread in &together {
                self.advance(thread);
                self.run_alone(thread)?;
            }
            let waiting = |thread: &Thread| thread.at.is_some().then(|| shader.places[usize::from(thread.at.id())]);
            let highest = self.threads.iter().filter_map(waiting).min();
            together =
                (0..count).filter(|&index| highest.is_some() && waiting(&self.threads[index]) == highest).collect();
        }
        Ok(())
    }

    fn run_alone(&mut self, thread: usize) -> Result<()> {
        loop {
            let at = self.threads[thread].at;
            if !at.is_some() || (self.threads.len() > 1 && self.needs_others(at)) {
                return Ok(());
            }
            self.execute(thread, at).map_err(placed(at))?;
            self.advance(thread);
        }
    }

    fn needs_others(&self, at: Value) -> bool {
        let (record, places) = (&self.shader.ir[at], &self.shader.places);
        record.op().is(Traits::CONVERGENT)
            || (record.op() == Op::Jump
                && places[usize::from(operands::only(self.shader.ir, at).id())] < places[usize::from(at.id())])
    }

    pub(super) fn count_step(&mut self) -> Result<()> {
        self.steps = self.steps.saturating_add(1);
        let most = self.shader.step_limit;
        if self.steps > most { Err(limit(most, "interpreter steps")) } else { Ok(()) }
    }

    pub(super) fn count_local_bytes(&mut self, bytes: u32) -> Result<()> {
        self.local_bytes = self.local_bytes.saturating_add(bytes);
        let is_over = self.local_bytes > MAX_LOCAL_BYTES;
        if is_over { Err(limit(MAX_LOCAL_BYTES, "bytes of variables in the interpreter")) } else { Ok(()) }
    }
}

fn placed(at: Value) -> impl Fn(Error) -> Error {
    move |error| internal::placed(error, Place::Value(at.id().into()))
}

/// The point that is number `index` in a box of `size`, with x varying fastest.
pub(super) fn unflatten(index: u32, size: [u32; 3]) -> [u32; 3] {
    [index % size[0], index / size[0] % size[1], index / size[0] / size[1]]
}
