//! Bare frames for another program to read.

use std::io::{self, ErrorKind, IsTerminal, Write};

use super::Encoder;
use crate::error::{Error, Result};

pub(super) fn check() -> Result<()> {
    if io::stdout().is_terminal() {
        return Err(Error::Usage("raw frames would flood the terminal; pipe them to a program or a file".into()));
    }
    Ok(())
}

pub(super) struct Raw<W>(pub W);

impl<W: Write + Send> Encoder for Raw<W> {
    fn write(&mut self, index: u32, rgba: &[u8]) -> Result<()> {
        self.0.write_all(rgba).and_then(|()| self.0.flush()).map_err(|error| {
            Error::System(match error.kind() {
                ErrorKind::BrokenPipe => format!("the program reading standard output stopped after {index} frames"),
                _ => format!("cannot write frame {index} to standard output: {error}"),
            })
        })
    }

    fn finish(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    #[test]
    fn frames_pass_unchanged_until_the_pipe_closes() {
        let (mut reader, writer) = io::pipe().unwrap();
        let mut raw = Raw(writer);
        raw.write(0, &[1, 2, 3, 4]).unwrap();
        let mut frame = [0; 4];
        reader.read_exact(&mut frame).unwrap();
        assert_eq!(frame, [1, 2, 3, 4]);
        drop(reader);
        // More than a pipe holds, as a process that another test is starting may keep the reading end for a moment.
        assert!(matches!(raw.write(1, &vec![0; 1 << 22]), Err(Error::System(text)) if text.contains("after 1 frames")));
    }
}
