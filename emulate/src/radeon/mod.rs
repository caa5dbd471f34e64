//! A software Radeon: it reads the command stream of a driver for R700 or later, and draws with the simulator.
//!
//! It is a test instrument. It knows only the packets, the registers and the memory that a chip would see, with
//! register addresses of its own, and it [stops](Stop) at whatever it does not model.
//!
//! | Step | Files |
//! | --- | --- |
//! | the stream | `packets`, `relocations`, `queries`, `registers`, `r700`, `memory` |
//! | what a shader runs with | `programs`, `bindings`, `textures`, `texels` |
//! | before the rasteriser | `assembly`, `draw`, `tessellator`, `stream_out` |
//! | from there on | `setup`, `shapes`, `pixels`, `depth`, `colour` |

mod assembly;
mod bindings;
mod colour;
mod depth;
mod draw;
mod memory;
mod packets;
mod pixels;
mod programs;
mod queries;
mod r700;
mod registers;
mod relocations;
mod setup;
mod shapes;
mod stream_out;
mod tessellator;
#[cfg(test)]
mod tests;
mod texels;
mod textures;

use std::collections::BTreeMap;
use std::mem::swap;

pub use memory::Memory;
use shaderkiln::r600::{Chip, Generation};

use crate::simulator::{Fault, Value};
use crate::texture::Texel;
use programs::Stage;
use registers::RegisterFile;

/// Why the software Radeon went no further.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    /// A chip might go on, but this model does not know how.
    #[error("{0} is not modelled")]
    Unmodelled(String),
    /// The stream breaks a rule of the chip.
    #[error("{0}")]
    Invalid(&'static str),
    /// An access to memory that the stream did not bring.
    #[error("address {0:#x} is in no buffer of the stream")]
    Unmapped(u64),
    /// A shader failed in the simulator.
    #[error("{0}, {1}")]
    Shader(&'static str, Fault),
}

type Result<T, E = Stop> = std::result::Result<T, E>;

fn unmodelled(what: &str, number: u32) -> Stop {
    Stop::Unmodelled(format!("{what} {number:#x}"))
}

/// What an undefined value shows as: a colour and a coordinate that no test expects.
const JUNK: u32 = 0.432_109f32.to_bits();

fn defined(values: Option<&[Value; 4]>) -> [u32; 4] {
    values.map_or([JUNK; 4], |values| values.map(|value| value.unwrap_or(JUNK)))
}

/// A card, with the counts that it keeps from one stream to the next.
#[derive(Debug)]
pub struct Radeon {
    chip: Chip,
    counts: queries::Counts,
    decoded: textures::Decoded,
}

/// The state while a stream runs. A stream inherits none, since another process may have had the card.
struct Context<'a> {
    chip: Chip,
    counts: &'a mut queries::Counts,
    decoded: &'a textures::Decoded,
    memory: &'a Memory<'a>,
    registers: RegisterFile,
    /// Those of a dispatch. A packet that is marked for compute sets only these, and any other sets both.
    compute_registers: RegisterFile,
    /// By the number of the sampler.
    borders: BTreeMap<u32, Texel>,
    atomic_counters: BTreeMap<u32, u32>,
    /// Where each stream-out buffer is written next, in dwords.
    stream_out_offsets: [u32; 4],
    /// Whether predicated draws are skipped.
    is_skipping: bool,
    indirect: packets::Indirect,
}

impl Radeon {
    /// A card with `chip` on it.
    pub fn new(chip: Chip) -> Result<Self> {
        if chip.generation() == Generation::R600 {
            return Err(Stop::Unmodelled(format!("the command stream of {}", chip.name())));
        }
        Ok(Self { chip, counts: queries::Counts::default(), decoded: textures::Decoded::default() })
    }

    /// Runs a stream of PM4 packets to its end. R700 takes relocations; later chips take virtual addresses.
    pub fn submit(&mut self, packets: &[u32], memory: &Memory<'_>) -> Result<()> {
        let mut context = Context {
            chip: self.chip,
            counts: &mut self.counts,
            decoded: &self.decoded,
            memory,
            registers: RegisterFile::default(),
            compute_registers: RegisterFile::default(),
            borders: BTreeMap::new(),
            atomic_counters: BTreeMap::new(),
            stream_out_offsets: [0; 4],
            is_skipping: false,
            indirect: packets::Indirect::default(),
        };
        if context.is_evergreen() {
            context.run(packets)
        } else {
            context.run(&relocations::relocate(packets, memory)?)
        }
    }
}

impl Context<'_> {
    fn is_evergreen(&self) -> bool {
        self.chip.generation().is_evergreen_or_later()
    }

    fn draw(&mut self, indices: &[u32], is_indexed: bool) -> Result<()> {
        if self.is_evergreen() {
            return self.draw_instances(indices, is_indexed);
        }
        let mut other = self.moved_to_evergreen()?;
        swap(&mut self.registers, &mut other);
        self.draw_instances(indices, is_indexed).map(|()| self.registers = other)
    }

    fn dispatch(&mut self, workgroups: [u32; 3]) -> Result<()> {
        swap(&mut self.registers, &mut self.compute_registers);
        let simulator = self.program(Stage::Compute)?;
        let mut bound = self.bind(Stage::Compute, &simulator)?;
        swap(&mut self.registers, &mut self.compute_registers);
        simulator.dispatch(&mut bound.machine, workgroups).map_err(Stage::Compute.blame())?;
        self.write_back(bound)
    }
}
