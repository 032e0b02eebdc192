//! Tasks as lines of text, for Spark, Hadoop Streaming, Slurm or a pipe.
//!
//! The submitter prints every task that is ready and then an empty line, and prints no more until all are reported.
//! The order and the reports are files of the shuffle, so nothing needs to come back through the scheduler.

use std::io::{self, BufRead, Read, Write};
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::message::{self, Order, Report, Ticket, VERSION};
use super::shuffle::Shuffle;
use super::worker::{Crew, Setback};
use super::{Courier, Posted, Status, Take, fresh_name};
use crate::job::Stop;
use crate::job::recipe::Perform;
use crate::locked::Locked;
use crate::{Error, Result, storage};

/// A line is this, the version, the stage, a [`Heading`] and a ticket, with spaces between them.
const MARK: &str = "terrella-task ";
/// Before a line of a job's own output that would be taken for a task or for the end of a batch.
const QUOTE: &str = "terrella-text ";
const MOST_IN_A_BATCH: usize = 100_000;
/// No task's line is this long.
const MOST_LINE_BYTES: u64 = 4 << 20;
const REPORTS_AT_A_TIME: usize = 1000;

/// Where a run's order is.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Heading {
    shuffle: Shuffle,
    run: String,
}

impl Heading {
    fn of(order: &Order) -> Self {
        Self { shuffle: order.shuffle.clone(), run: order.run.clone() }
    }

    /// Every run's reports go to one folder, so that lines which outlive their submitter still count.
    fn reports(&self) -> PathBuf {
        self.shuffle.0.join("reports")
    }

    fn order(&self) -> PathBuf {
        self.shuffle.0.join(format!("order-{}", self.run))
    }

    fn report(&self, report: &Report) -> Result<()> {
        self.shuffle.storage()?.write(&[(self.reports().join(fresh_name()), message::text(report)?.as_bytes())])
    }
}

pub(super) struct Printer;

impl Printer {
    /// Whether there were any.
    fn collect(order: &Order, take: Take) -> Result<bool> {
        let (storage, folder, mut files) = (order.shuffle.storage()?, Heading::of(order).reports(), Vec::new());
        storage.list(&folder, &mut |name, bytes| {
            files.push((folder.join(name), bytes));
            Ok(files.len() < REPORTS_AT_A_TIME)
        })?;
        let reports = files.iter().map(|(path, bytes)| message::read(&storage.read(path, 0..*bytes)?));
        take(reports.collect::<Result<_>>()?)?;
        storage.remove(&Vec::from_iter(files.iter().map(|(path, _)| path.clone())))?;
        Ok(!files.is_empty())
    }
}

impl Courier for Printer {
    fn salvage(&self, earlier: &Order, take: Take) -> Result<()> {
        while Self::collect(earlier, take)? {}
        Ok(())
    }

    fn announce(&mut self, order: &Order) -> Result<()> {
        let (storage, heading) = (order.shuffle.storage()?, Heading::of(order));
        storage.make_folder(&heading.reports())?;
        storage.write(&[(heading.order(), message::text(order)?.as_bytes())])
    }

    fn room(&self, out: &[usize], _: usize) -> usize {
        if out.iter().all(|count| *count == 0) { MOST_IN_A_BATCH } else { 0 }
    }

    fn send(&self, order: &Order, tickets: &[Posted]) -> Result<()> {
        let heading = message::text(&Heading::of(order))?;
        let name = |stage| order.stages.iter().find(|offer| offer.index == stage).map_or("", |offer| &offer.name);
        let lines = tickets
            .iter()
            .map(|Posted { stage, text, .. }| format!("{MARK}{VERSION} {} [{heading},{text}]\n", name(*stage)));
        print(&(lines.collect::<String>() + "\n"))
    }

    fn receive(&self, order: &Order, take: Take) -> Result<()> {
        if !Self::collect(order, take)? {
            // Each listing of a bucket is paid for.
            std::thread::sleep(Duration::from_millis(if storage::is_object(&order.shuffle.0) { 200 } else { 20 }));
        }
        Ok(())
    }

    /// Only a write shows that the reader has gone.
    fn tend(&self, _: &Order, _: &Status, _: Take) -> Result<()> {
        print("\n")
    }

    fn withdraw(&self, _: &Order, _: Option<&Status>) -> Result<()> {
        Ok(())
    }
}

fn print(text: &str) -> Result<()> {
    let mut output = io::stdout().lock();
    output.write_all(text.as_bytes()).and_then(|()| output.flush()).map_err(|cause| {
        Error::System(format!("nothing reads the tasks any more ({cause}); the same command will resume"))
    })
}

/// Copies what a finished job has written so that it comes through `terrella task` as it is.
pub(crate) fn quote_lines(mut text: impl BufRead, output: &mut impl Write) -> io::Result<()> {
    let (mut part, mut is_new_line) = (Vec::new(), true);
    while text.by_ref().take(1 << 16).read_until(b'\n', &mut part)? > 0 {
        let start = String::from_utf8_lossy(&part[..part.len().min(256)]);
        if is_new_line && (part.trim_ascii().is_empty() || unnumbered(&start).starts_with("terrella-")) {
            output.write_all(QUOTE.as_bytes())?;
        }
        is_new_line = part.ends_with(b"\n");
        output.write_all(&std::mem::take(&mut part))?;
    }
    Ok(())
}

/// Hadoop may put a line's offset and a tab before it, and an editor a byte order mark.
fn unnumbered(line: &str) -> &str {
    line.trim_start_matches(|letter: char| letter.is_ascii_digit() || letter.is_whitespace() || letter == '\u{feff}')
}

/// The lines that are left.
struct Feed<R, W> {
    input: R,
    output: W,
    line_number: u64,
    /// A task that has been read and not taken.
    next: Option<(Heading, Ticket)>,
    /// It is shared, as the thread that is waiting for a line has the rest locked.
    failure: Stop,
}

impl<R: BufRead, W: Write> Feed<R, W> {
    fn peek(&mut self) -> Result<Option<&Heading>> {
        let broken = |cause| Error::System(format!("cannot pass lines on: {cause}"));
        while self.next.is_none() && !self.failure.is_set() {
            let mut line = Vec::new();
            if self.input.by_ref().take(MOST_LINE_BYTES).read_until(b'\n', &mut line).map_err(broken)? == 0 {
                break;
            }
            self.line_number += 1;
            match unnumbered(&String::from_utf8_lossy(&line)).strip_prefix(MARK) {
                Some(task) => {
                    self.next = Some(
                        parse(task).map_err(|cause| Error::System(format!("line {}: {cause}", self.line_number)))?,
                    )
                }
                None if line.trim_ascii().is_empty() => {}
                None => {
                    let text = line.strip_prefix(QUOTE.as_bytes()).unwrap_or(&line);
                    self.output.write_all(text).and_then(|()| self.output.flush()).map_err(broken)?
                }
            }
        }
        Ok(self.next.as_ref().filter(|_| !self.failure.is_set()).map(|(heading, _)| heading))
    }

    /// The next ticket, if it is of this run.
    fn take(&mut self, heading: &Heading) -> Result<Option<Ticket>> {
        let is_own = self.peek()? == Some(heading);
        Ok(self.next.take_if(|_| is_own).map(|(_, ticket)| ticket))
    }
}

fn parse(task: &str) -> Result<(Heading, Ticket)> {
    let (version, rest) = task.split_once(' ').unwrap_or((task.trim(), ""));
    message::check_version(version)?;
    message::read(&rest.as_bytes()[rest.find('[').unwrap_or(0)..])
}

pub(super) fn run(crew: &Crew, input: impl BufRead + Send, output: impl Write + Send) -> Result<()> {
    let failure = Stop::default();
    let feed = Mutex::new(Feed { input, output, line_number: 0, next: None, failure: failure.clone() });
    let feed = || feed.locked();
    loop {
        let Some(heading) = feed().peek()?.cloned() else { return Ok(()) };
        heading.shuffle.check()?;
        let (storage, path) = (heading.shuffle.storage()?, heading.order());
        let order = Order::read(&storage.read(&path, 0..storage::entry(&path)?.bytes)?)?;
        let work = |perform: &Perform| loop {
            let Some(ticket) = feed().take(&heading)? else { return Ok(()) };
            heading.report(&settle(crew, &order, perform, &ticket)?)?;
        };
        let mut serve = |perform: &Perform| {
            std::thread::scope(|scope| {
                let thread = |_| scope.spawn(|| work(perform).inspect_err(|_: &Error| failure.set()));
                let threads = Vec::from_iter((0..crew.worker.threads.get()).map(thread));
                threads
                    .into_iter()
                    .try_for_each(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            })
        };
        crew.rebuild(crew.accept(&order)?, &mut serve)?;
    }
}

/// A task that fails is the job's to report, so it is no error here.
fn settle(crew: &Crew, order: &Order, perform: &Perform, ticket: &Ticket) -> Result<Report> {
    let mut tries = 1;
    loop {
        match crew.attempt(order, perform, ticket) {
            Ok(report) => return Ok(report),
            Err(Setback::Worker(error)) => return Err(error),
            Err(Setback::Task(error)) if tries >= order.tries => return Ok(crew.failure(order, ticket.id, &error)),
            Err(Setback::Task(_)) => std::thread::sleep(order.pause_after(tries)),
        }
        tries += 1;
    }
}
