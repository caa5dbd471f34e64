//! Keys and checksums. What is hashed is postcard's encoding, so they are the same on any host.

use core::hash::Hasher;

use postcard::ser_flavors::Flavor;
use serde::Serialize;
use siphasher::sip128::{Hasher128, SipHasher13};

use crate::error::{Error, Result};
use crate::r600::{Program, Target};
use crate::{MemoryOptions, Options, VERSION};

/// A hash of the compiler's sources, from `build.rs`. Two builds of one version may make different code.
const SOURCES: &str = env!("KILN_SOURCES");

pub(super) type Key = [u8; 16];
pub(super) type Checksum = [u8; 8];

pub(super) struct Secret(pub [u8; 16]);

struct Digest(SipHasher13);

impl Flavor for Digest {
    type Output = Key;

    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.try_extend(&[byte])
    }

    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        self.0.write(bytes);
        Ok(())
    }

    fn finalize(self) -> postcard::Result<Key> {
        Ok(u128::from(self.0.finish128()).to_le_bytes())
    }
}

impl Secret {
    /// Covers all that a compile's result depends on.
    pub(super) fn key(&self, input: &[u8], options: &Options, target: &Target) -> Result<Key> {
        let mut digest = Digest(SipHasher13::new_with_key(&self.0));
        digest.0.write(&(input.len() as u64).to_le_bytes());
        digest.0.write(input);
        let settings = (SOURCES, VERSION, Program::FORMAT_VERSION, every_option(options), target);
        postcard::serialize_with_flavor(&settings, digest).or(Err(Error::unsupported("caching under these options")))
    }

    pub(super) fn checksum(&self, bytes: &[u8]) -> Checksum {
        SipHasher13::new_with_key(&self.0).hash(bytes).h1.to_le_bytes()
    }
}

/// The patterns name every field, so that a new option cannot be left out. A compile sets the profile itself.
fn every_option(options: &Options) -> impl Serialize {
    let Options {
        entry,
        specializations,
        specialization_defaults,
        strip_names,
        strict_math,
        profile: _,
        passes,
        unroll_budget,
        validate,
        memory,
    } = *options;
    let MemoryOptions {
        hot_zone,
        async_stack,
        sync_stack,
        software_stack,
        eight_dword_messages,
        caches_partial_writes,
        checked_bounds,
    } = memory;
    let regions = [hot_zone, async_stack, sync_stack, software_stack].map(|cached| cached.bits());
    let memory = (regions, eight_dword_messages, caches_partial_writes, checked_bounds);
    let switches = [specialization_defaults, strip_names, strict_math, validate];
    (entry, specializations, switches, passes.bits(), unroll_budget, memory)
}
