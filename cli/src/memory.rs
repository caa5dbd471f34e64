//! The memory that the library works in, and the clock around it.

use std::cell::Cell;
use std::hint::black_box;
use std::num::NonZeroU32;
use std::time::{Duration, Instant};

use shaderkiln::Error;

use crate::failure::{Failure, Kind};

/// Enough for nearly any shader.
const FIRST_SIZE: usize = 16 << 20;

/// One arena's worth of memory, used for input after input.
#[derive(Default)]
pub struct Memory {
    bytes: Vec<u8>,
    /// The size that the user asked for. Without one, it grows as needed.
    cap: Option<usize>,
}

/// One run of timed work.
#[derive(Clone, Copy)]
pub struct Lap<'l> {
    start: Instant,
    quickest: &'l Cell<Duration>,
    is_last: bool,
}

impl Lap<'_> {
    /// Stops the clock. On the last lap, `keep` then gets the quickest one's microseconds, and takes what it wants out
    /// of the arena.
    pub fn finish<R>(self, keep: impl FnOnce(f64) -> R) -> Option<R> {
        self.quickest.set(self.quickest.get().min(self.start.elapsed()));
        self.is_last.then(|| keep(self.quickest.get().as_nanos() as f64 / 1e3))
    }
}

impl Memory {
    pub fn capped(cap: Option<usize>) -> Self {
        Self { bytes: Vec::new(), cap }
    }

    /// Writes to every page, so that no timed work waits for one.
    fn resize(&mut self, size: usize) -> Result<(), Failure> {
        let reserved = self.bytes.try_reserve_exact(size.saturating_sub(self.bytes.len()));
        reserved.map_err(|_| Failure::new(Kind::NoRoom, format_args!("cannot allocate an arena of {size} bytes")))?;
        self.bytes.resize(size, black_box(0));
        Ok(())
    }

    /// Does `work`, again and with more memory each time that it runs short.
    pub fn lend<R>(&mut self, mut work: impl FnMut(&mut [u8]) -> Result<R, Error>) -> Result<R, Failure> {
        self.resize(self.cap.unwrap_or(FIRST_SIZE.max(self.bytes.len())))?;
        loop {
            let error = match work(&mut self.bytes) {
                Ok(result) => return Ok(result),
                Err(error) => error,
            };
            match error.room() {
                Some((_, size)) if self.cap.is_none() && size > self.bytes.len() => self.resize(size)?,
                _ => return Err(error.into()),
            }
        }
    }

    /// Does `work` `laps` times. Gives what the last lap kept.
    pub fn time<R>(
        &mut self,
        laps: NonZeroU32,
        mut work: impl FnMut(&mut [u8], Lap) -> Result<Option<R>, Error>,
    ) -> Result<R, Failure> {
        let (quickest, mut done) = (Cell::new(Duration::MAX), 0);
        loop {
            done += 1;
            let lap = || Lap { quickest: &quickest, is_last: done == laps.get(), start: Instant::now() };
            if let Some(kept) = self.lend(|bytes| work(bytes, lap()))? {
                return Ok(kept);
            }
        }
    }
}
