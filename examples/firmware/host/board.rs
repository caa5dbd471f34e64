//! The host's end of the wire: starts the board, sends it jobs, and decodes its replies and its log.

use std::io::{BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use defmt_decoder::{DecodeError, StreamDecoder, Table};
use rig::Reply;

/// What came of a job, on the board or on the host.
#[derive(Debug)]
pub enum Outcome {
    Made { bytes: Vec<u8>, peak_bytes: u32 },
    Refused { message: String, try_bytes: Option<u32> },
}

pub struct Board<'t> {
    process: Child,
    to: ChildStdin,
    from: BufReader<ChildStdout>,
    log: Box<dyn StreamDecoder + 't>,
    pub arena_bytes: u32,
    pub mailbox_bytes: u32,
}

impl<'t> Board<'t> {
    /// Runs `command`, whose standard input and output are the wire. `strings` is the image's table for `defmt`.
    pub fn start(mut command: Command, strings: &'t Table) -> Result<Self> {
        let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut process = started.with_context(|| format!("cannot run {}", command.get_program().display()))?;
        let (to, from) = process.stdin.take().zip(process.stdout.take()).context("the board has no pipes")?;
        let (from, log) = (BufReader::new(from), strings.new_stream_decoder());
        let mut board = Self { process, to, from, log, arena_bytes: 0, mailbox_bytes: 0 };
        let hello = board.receive()?;
        let Reply::Hello { version, arena_bytes, mailbox_bytes } = postcard::from_bytes::<Reply<&str>>(&hello)? else {
            bail!("the board did not say hello; reset it");
        };
        ensure!(version == rig::VERSION, "the board speaks version {version}, and this host {}", rig::VERSION);
        (board.arena_bytes, board.mailbox_bytes) = (arena_bytes, mailbox_bytes);
        Ok(board)
    }

    fn receive(&mut self) -> Result<Vec<u8>> {
        let mut length = [0; 4];
        self.from.read_exact(&mut length).context("the board has stopped")?;
        let mut message = Vec::new();
        self.from.by_ref().take(u32::from_le_bytes(length).into()).read_to_end(&mut message)?;
        Ok(message)
    }

    /// Gives the outcome of an encoded job and the stack that it took. `log` gets each line of the board's log.
    pub fn ask(&mut self, job: &[u8], mut log: impl FnMut(String)) -> Result<(Outcome, u32)> {
        self.to.write_all(&u32::try_from(job.len())?.to_le_bytes())?;
        self.to.write_all(job)?;
        let mut outcome = None;
        loop {
            match postcard::from_bytes(&self.receive()?).context("the board's reply is garbled")? {
                Reply::Log(bytes) => self.decode_log(bytes, &mut log)?,
                Reply::Made { bytes, peak_bytes } => outcome = Some(Outcome::Made { bytes: bytes.into(), peak_bytes }),
                Reply::Refused { message, try_bytes } => outcome = Some(Outcome::Refused { message, try_bytes }),
                Reply::Finished { stack_bytes } => {
                    return Ok((outcome.context("the board gave no result")?, stack_bytes));
                }
                Reply::Hello { .. } => bail!("the board has restarted"),
            }
        }
    }

    fn decode_log(&mut self, bytes: &[u8], log: &mut impl FnMut(String)) -> Result<()> {
        self.log.received(bytes);
        loop {
            match self.log.decode() {
                Ok(frame) => log(frame.display(false).to_string()),
                Err(DecodeError::UnexpectedEof) => return Ok(()),
                Err(DecodeError::Malformed) => bail!("the board's log does not match the image"),
            }
        }
    }
}

impl Drop for Board<'_> {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
