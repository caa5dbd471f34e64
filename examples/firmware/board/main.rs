//! The Cortex-M4 image: takes jobs from the host, does them in a static arena, and sends back what came of them.

#![no_std]
#![no_main]

mod link;
mod stack;
mod transport;

use cortex_m_rt::{ExceptionFrame, entry, exception};
use rig::{Failure, Printed, Reply};

const ARENA_BYTES: usize = 256 * 1024;
/// It holds a job, and then its program. Firmware that reads its shaders from flash needs none.
const MAILBOX_BYTES: usize = 320 * 1024;

#[entry]
fn main() -> ! {
    // `entry` turns each of these into a `&'static mut`.
    static mut ARENA: [u8; ARENA_BYTES] = [0; ARENA_BYTES];
    static mut MAILBOX: [u8; MAILBOX_BYTES] = [0; MAILBOX_BYTES];

    let (arena_bytes, mailbox_bytes) = (ARENA_BYTES as u32, MAILBOX_BYTES as u32);
    link::send(&Reply::Hello { version: rig::VERSION, arena_bytes, mailbox_bytes });
    loop {
        let fits = link::receive(MAILBOX);
        stack::paint();
        if fits {
            serve(MAILBOX, ARENA);
        } else {
            refuse(Failure::Garbled);
        }
        link::send(&Reply::Finished { stack_bytes: stack::deepest() as u32 });
    }
}

#[inline(never)]
fn serve(mailbox: &mut [u8], arena: &mut [u8]) {
    let mut done = |bytes: &[u8], peak_bytes: usize| {
        defmt::info!("made {=usize} bytes in {=usize} of the arena", bytes.len(), peak_bytes);
        link::send(&Reply::Made { bytes, peak_bytes: peak_bytes as u32 });
    };
    rig::work(mailbox, arena, &mut done).unwrap_or_else(refuse);
}

fn refuse(failure: Failure) {
    match failure {
        Failure::Garbled => {
            // Unlike a string, this links no code to pad it.
            let message = format_args!("the message is no job, or is too long for the mailbox");
            defmt::error!("{=str}", message.as_str().unwrap_or_default());
            link::send(&Reply::Refused { message: Printed(&message), try_bytes: None });
        }
        Failure::Refused(error) => {
            defmt::error!("{}", error);
            let try_bytes = error.room().map(|(_, bytes)| bytes as u32);
            link::send(&Reply::Refused { message: Printed(&error), try_bytes });
        }
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    transport::halt(false)
}

#[exception]
unsafe fn HardFault(_: &ExceptionFrame) -> ! {
    transport::halt(false)
}
