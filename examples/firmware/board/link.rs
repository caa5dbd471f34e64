//! Messages over the transport. The `defmt` log travels as messages too, so one wire is enough.

use postcard::ser_flavors::{Flavor, Size};
use rig::{Printed, Reply};
use spin::Mutex;

use crate::transport;

/// Reads the next message into `mailbox`, and says whether it fitted.
pub fn receive(mailbox: &mut [u8]) -> bool {
    let mut length = [0; 4];
    transport::read(&mut length);
    let mut left = u32::from_le_bytes(length) as usize;
    let (room, fits) = (mailbox.len(), left <= mailbox.len());
    while left != 0 {
        let part = left.min(room);
        transport::read(&mut mailbox[..part]);
        left -= part;
    }
    fits
}

pub fn send(reply: &Reply<Printed>) {
    let length: usize = postcard::serialize_with_flavor(reply, Size::default()).unwrap();
    let mut message = Batch::new(transport::write);
    message.extend(&(length as u32).to_le_bytes());
    postcard::serialize_with_flavor(reply, message).unwrap()
}

/// Gathers bytes, to pass them on a few at a time and not singly.
struct Batch {
    bytes: [u8; 128],
    length: usize,
    pass_on: fn(&[u8]),
}

impl Batch {
    const fn new(pass_on: fn(&[u8])) -> Self {
        Self { bytes: [0; _], length: 0, pass_on }
    }

    fn extend(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            if self.length == self.bytes.len() {
                self.flush();
            }
            self.bytes[self.length] = byte;
            self.length += 1;
        }
    }

    fn flush(&mut self) {
        (self.pass_on)(&self.bytes[..core::mem::take(&mut self.length)]);
    }
}

impl Flavor for Batch {
    type Output = ();

    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.extend(&[byte]);
        Ok(())
    }

    fn finalize(mut self) -> postcard::Result<()> {
        self.flush();
        Ok(())
    }
}

static LOG: Mutex<Batch> = Mutex::new(Batch::new(|bytes| send(&Reply::Log(bytes))));

#[defmt::global_logger]
struct Logger;

// SAFETY: the image enables no interrupt and its fault handlers do not log, so frames cannot interleave.
// The raw encoding adds nothing around a frame.
unsafe impl defmt::Logger for Logger {
    fn acquire() {}

    unsafe fn write(bytes: &[u8]) {
        LOG.lock().extend(bytes);
    }

    unsafe fn flush() {}

    unsafe fn release() {
        LOG.lock().flush();
    }
}
