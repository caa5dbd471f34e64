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

pub(super) struct Digest(SipHasher13);

impl Digest {
    /// With their length, so that no two lists of texts run together alike.
    pub(super) fn add_counted(&mut self, bytes: &[u8]) {
        self.0.write(&(bytes.len() as u64).to_le_bytes());
        self.0.write(bytes);
    }
}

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
    /// `memory` serves to find the files that GLSL includes. There is no key if they cannot all be found.
    #[cfg_attr(not(feature = "glsl"), expect(unused_variables, reason = "only GLSL needs memory"))]
    pub(super) fn key(
        &self,
        input: &[u8],
        memory: &mut [u8],
        options: &Options,
        target: &Target,
    ) -> Result<Option<Key>> {
        let mut digest = Digest(SipHasher13::new_with_key(&self.0));
        digest.add_counted(input);
        #[cfg(feature = "glsl")]
        if !super::includes::add(&mut digest, input, memory, &options.for_target(target)) {
            return Ok(None);
        }
        let settings = (SOURCES, VERSION, Program::FORMAT_VERSION, every_option(options), target);
        postcard::serialize_with_flavor(&settings, digest)
            .map(Some)
            .or(Err(Error::unsupported("caching under these options")))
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
        #[cfg(feature = "glsl")]
        glsl,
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
    #[cfg(feature = "glsl")]
    let memory = (memory, every_glsl_option(glsl));
    (entry, specializations, switches, passes.bits(), unroll_budget, memory)
}

/// The name and the host matter only through the files that are included.
#[cfg(feature = "glsl")]
fn every_glsl_option(options: crate::glsl::Options) -> impl Serialize {
    let crate::glsl::Options {
        stage,
        name: _,
        more_strings,
        defines,
        default_version,
        host: _,
        is_quiet: _,
        next_inputs,
        loose_uniform_binding,
        loose_uniform_block,
        is_for_gx2,
        sorts_varyings,
        hides_gl4_extensions,
    } = options;
    let next_inputs = next_inputs.map(|inputs| inputs.contents());
    (
        stage.map(|stage| stage as u8),
        more_strings,
        defines,
        default_version,
        next_inputs,
        loose_uniform_binding,
        loose_uniform_block,
        [is_for_gx2, sorts_varyings, hides_gl4_extensions],
    )
}
