//! Frames from standard input, or from a program that is started again whenever it ends or stalls.

use std::io::{self, ErrorKind, Read};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use crossbeam_channel::{Receiver, bounded};
use tempfile::TempPath;

use super::mjpeg::Splitter;
use super::{Content, Exposure, FrameSource, Layout, Next};
use crate::domain::uptime_s;
use crate::imaging::Buffer;
use crate::system::ask_to_end;

/// Cameras take some seconds to start, and streams to reach a key frame.
const START_S: f64 = 15.0;
const STALL_S: f64 = 5.0;
const ENDING_S: f64 = 1.0;
const LEAST_TIMING_ERROR_S: f64 = 0.1;

#[derive(Clone, Copy)]
pub struct Framing {
    /// `None` for MJPEG.
    pub layout: Option<Layout>,
    /// From the exposure until its last byte is here. A pipe carries no times.
    pub delay_s: f64,
}

pub struct Pipe(Receiver<Exposure>);

impl Pipe {
    /// The thread ends with the input.
    pub fn new(
        mut input: impl Read + Send + 'static,
        Framing { layout, delay_s }: Framing,
    ) -> Self {
        let (read, frames) = bounded(0);
        let timing_error_s = delay_s.max(LEAST_TIMING_ERROR_S);
        let send = move |content| {
            read.send(Exposure { content, captured_s: uptime_s() - delay_s, timing_error_s })
                .is_ok()
        };
        thread::spawn(move || match layout {
            Some(layout) => read_raw(&mut input, layout, send),
            None => read_jpegs(&mut input, send),
        });
        Pipe(frames)
    }
}

fn read_raw(
    input: &mut impl Read,
    layout: Layout,
    send: impl Fn(Content) -> bool,
) -> io::Result<()> {
    loop {
        let mut bytes = Buffer::stale(layout.frame_bytes());
        input.read_exact(&mut bytes)?;
        if !send(Content::Raw(layout, bytes)) {
            return Ok(());
        }
    }
}

fn read_jpegs(input: &mut impl Read, send: impl Fn(Content) -> bool) -> io::Result<()> {
    let (mut splitter, mut bytes) = (Splitter::default(), vec![0; 1 << 16]);
    loop {
        let length = match input.read(&mut bytes) {
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            outcome => outcome?,
        };
        if length == 0
            || !splitter.push(&bytes[..length]).into_iter().all(|jpeg| send(Content::Jpeg(jpeg)))
        {
            splitter.finish().map(Content::Jpeg).map(send);
            return Ok(());
        }
    }
}

impl FrameSource for Pipe {
    fn next(&mut self) -> Result<Next> {
        Ok(Next::on(&self.0))
    }
}

pub struct Program {
    command: Command,
    framing: Framing,
    running: Option<Running>,
    /// The command names this file, which is removed when it is dropped.
    _file: Option<TempPath>,
}

struct Running {
    process: Child,
    output: Pipe,
    stalled_at_s: f64,
}

impl Drop for Running {
    /// It is asked first, since killing a Jetson's pipeline can leave the camera's daemon stuck.
    fn drop(&mut self) {
        // A program that is held up in writing a frame cannot end.
        end_program(&mut self.process, || _ = self.output.0.try_recv());
    }
}

/// Gives it a moment to end by itself, and calls `while_waiting` every so often until then.
pub fn end_program(process: &mut Child, while_waiting: impl Fn()) {
    let give_up_s = uptime_s() + if ask_to_end(process) { ENDING_S } else { 0.0 };
    while uptime_s() < give_up_s && matches!(process.try_wait(), Ok(None)) {
        while_waiting();
        thread::sleep(Duration::from_millis(10));
    }
    _ = process.kill();
    _ = process.wait();
}

impl Program {
    pub fn new(mut command: Command, framing: Framing) -> Self {
        command.stdin(Stdio::null()).stdout(Stdio::piped());
        Program { command, framing, running: None, _file: None }
    }

    pub fn keeping(self, file: Option<TempPath>) -> Self {
        Program { _file: file, ..self }
    }

    fn start(&mut self, name: &str) -> Result<Running> {
        let mut process =
            self.command.spawn().with_context(|| format!("cannot start {name}; install it"))?;
        let output = Pipe::new(process.stdout.take().context("it has no output")?, self.framing);
        Ok(Running { process, output, stalled_at_s: uptime_s() + START_S })
    }
}

impl FrameSource for Program {
    fn next(&mut self) -> Result<Next> {
        let name = self.command.get_program().to_string_lossy().into_owned();
        let mut running = self.running.take().map_or_else(|| self.start(&name), Ok)?;
        let next = running.output.next()?;
        match next {
            Next::Frame(_) => running.stalled_at_s = uptime_s() + STALL_S,
            Next::NotYet if uptime_s() < running.stalled_at_s => {}
            Next::NotYet => bail!("{name} gives no frames; check the camera, and `camera.format`"),
            Next::Ended => bail!("{name} has ended; its own message above may say why"),
        }
        self.running = Some(running);
        Ok(next)
    }
}
