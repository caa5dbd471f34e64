//! A bounded cache of compiled programs in the caller's memory, which threads may share.
//!
//! The saved form is the magic and a little-endian 16-bit version, and then the entries from oldest to newest, each in
//! postcard's encoding: a 16-byte key, a program's `contents` with their length, and an 8-byte checksum.

mod contents;
mod entry;
#[cfg(feature = "glsl")]
mod includes;
mod key;
mod ring;

use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use spin::RwLock;

use crate::Options;
use crate::error::{Buffer, Detail, Error, Place, Result};
use crate::r600::{Program, Target};
use entry::Entry;
use key::{Key, Secret};
use ring::Ring;

const HEADER_BYTES: usize = Cache::MAGIC.len() + size_of::<u16>();

/// The programs of recent compiles. When it is full, the oldest go first.
///
/// ```
/// use shaderkiln::Options;
/// use shaderkiln::cache::Cache;
/// use shaderkiln::r600::{Chip, Target};
///
/// let spirv = include_bytes!("../../examples/shaders/lit.frag.spv");
/// let (mut store, mut memory) = ([0; 16 * 1024], [0; 64 * 1024]);
/// let cache = Cache::new(&mut store, [0; 16])?;
/// for _ in 0..3 {
///     cache.compile(spirv, &mut memory, &Options::default(), &Target::new(Chip::Cypress))?;
/// }
/// assert_eq!((cache.statistics().misses, cache.statistics().hits), (1, 2));
/// # Ok::<(), shaderkiln::Error>(())
/// ```
pub struct Cache<'m> {
    ring: RwLock<Ring<'m>>,
    secret: Secret,
    hits: AtomicUsize,
    misses: AtomicUsize,
}

/// How a cache has fared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// Compiles that it answered.
    pub hits: usize,
    /// Compiles that it could not answer.
    pub misses: usize,
    /// The programs that it holds.
    pub entries: usize,
    /// How many bytes [`Cache::save`] would write now.
    pub saved_bytes: usize,
}

impl<'m> Cache<'m> {
    /// The first bytes of a saved cache.
    pub const MAGIC: [u8; 8] = *b"KILNCACH";
    /// The version of the saved form.
    pub const FORMAT_VERSION: u16 = 1;

    /// An empty cache that never uses more than `memory`, which needs no alignment and no initial contents.
    ///
    /// Keys and checksums are SipHash under `secret`, so entries that were saved under another are dropped. Zeros
    /// will do, unless someone might craft a shader or a file so as to pass for another.
    pub fn new(memory: &'m mut [u8], secret: [u8; 16]) -> Result<Self> {
        let (hits, misses) = Default::default();
        Ok(Self { ring: RwLock::new(Ring::new(memory)?), secret: Secret(secret), hits, misses })
    }

    /// As [`compile`](crate::compile), with the program from the cache if it is there, and kept in the cache if not.
    ///
    /// The program is a copy in `memory`, so eviction does not touch it. Its bindings name variables only if the target
    /// [keeps the declarations](Target::keeps_declarations). After a hit `peak_bytes` is what loading it needed; GLSL that includes files also needs room to find them. A refusal
    /// is not kept. No lock is held while a shader compiles.
    pub fn compile<'p>(
        &self,
        input: &[u8],
        memory: &'p mut [u8],
        options: &Options,
        target: &Target,
    ) -> Result<Program<'p>> {
        let Some(key) = self.secret.key(input, memory, options, target)? else {
            self.misses.fetch_add(1, Relaxed);
            return crate::compile(input, memory, options, target);
        };
        if let Some(entry) = self.ring.read().find(&key).filter(|entry| entry.is_whole(&self.secret)) {
            self.hits.fetch_add(1, Relaxed);
            return contents::read(entry.program, target.keeps_declarations, memory);
        }
        self.misses.fetch_add(1, Relaxed);
        let program = crate::compile(input, memory, options, target)?;
        self.keep(&key, &program);
        Ok(program)
    }

    fn keep(&self, key: &Key, program: &Program) {
        let program_bytes = contents::size(program);
        self.ring.write().insert(key, Entry::size(program_bytes), |room| {
            entry::write(room, key, program_bytes, &self.secret, |room| contents::write(program, room));
        });
    }

    /// Its counts so far. They wrap.
    pub fn statistics(&self) -> Statistics {
        let ring = self.ring.read();
        let saved_bytes = HEADER_BYTES + ring.entries().map(|entry| entry.bytes.len()).sum::<usize>();
        Statistics {
            hits: self.hits.load(Relaxed),
            misses: self.misses.load(Relaxed),
            entries: ring.len(),
            saved_bytes,
        }
    }

    /// Writes the cache to the start of `output`, and gives that part. The bytes are the same on any host.
    pub fn save<'o>(&self, output: &'o mut [u8]) -> Result<&'o mut [u8]> {
        let (ring, version) = (self.ring.read(), Self::FORMAT_VERSION.to_le_bytes());
        let parts = || [&Self::MAGIC[..], &version].into_iter().chain(ring.entries().map(|entry| entry.bytes));
        let size = parts().map(<[u8]>::len).sum();
        let output = output.get_mut(..size).ok_or(Error::no_room(Buffer::Output, size))?;
        output.iter_mut().zip(parts().flatten()).for_each(|(to, from)| *to = *from);
        Ok(output)
    }

    /// Adds the entries of a saved cache as its newest, and says how many were whole.
    ///
    /// A damaged entry is left out, and so are those after it if its length was hit. Entries from another build
    /// of the compiler never match, and are evicted in their turn.
    pub fn load(&self, saved: &[u8]) -> Result<usize> {
        let rest =
            saved.strip_prefix(&Self::MAGIC).ok_or(Error::invalid("this is not a saved cache").at(Place::Byte(0)))?;
        let at_version = |error: Error| error.at(Place::Byte(Self::MAGIC.len() as u32));
        let (&version, entries) =
            rest.split_first_chunk().ok_or(at_version(Error::invalid("the saved cache is cut short")))?;
        let version = u16::from_le_bytes(version);
        if version != Self::FORMAT_VERSION {
            return Err(at_version(Error::unsupported("cache format version").naming(Detail::Number(version.into()))));
        }
        let whole = Entry::each_in(entries).filter(|entry| entry.is_whole(&self.secret));
        let copy = |entry: &Entry, room: &mut [u8]| room.iter_mut().zip(entry.bytes).for_each(|(to, from)| *to = *from);
        Ok(whole
            .map(|entry| self.ring.write().insert(&entry.key, entry.bytes.len(), |room| copy(&entry, room)))
            .count())
    }
}
