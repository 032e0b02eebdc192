//! Map functions in other processes, which live as long as the job and speak in lines of JSON. docs/reduce.md has the
//! protocol.

use std::collections::BTreeMap;
use std::io::BufReader;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::protocol::{Answer, converse};
use super::reading::{Pool, Setback};
use super::reads::{Reads, with_imports};
use super::{Damaged, Layer, Tile, TileData};
use crate::error::InFile;
use crate::storage::{SECRET_URLS, absolute};
use crate::{Error, Result};

const NODE_WORKER: &str =
    concat!(include_str!("node/vector_tile.js"), include_str!("node/reads.js"), include_str!("node/worker.js"));
/// How Node ends if a script writes for a tile whose answer has been sent.
const WROTE_LATE: i32 = 79;
/// How long a process has to end by itself once its input does.
const GRACE: Duration = Duration::from_secs(2);

/// A map function in another language.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Program {
    /// A command for the shell, which reads tiles and prints results as lines of JSON.
    Exec(String),
    /// A map script for Mapbox's tile-reduce, which Node.js runs.
    Script(PathBuf),
}

impl std::fmt::Display for Program {
    /// The command that it amounts to.
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Exec(command) => formatter.write_str(command),
            Self::Script(path) => write!(formatter, "node {}", path.display()),
        }
    }
}

impl Program {
    /// The files that it can be seen to need before it runs.
    pub(super) fn files(&self) -> Vec<PathBuf> {
        match self {
            Self::Exec(command) => {
                let words = command.split(['"', '\'']).flat_map(|part| part.split_whitespace().chain([part]));
                with_imports(words.map(PathBuf::from).filter(|path| path.is_file()).collect())
            }
            Self::Script(path) => vec![path.clone()],
        }
    }
}

/// The processes of one program.
pub(super) struct Processes<'a> {
    program: &'a Program,
    options: String,
    timeout: Duration,
    idle: Pool<Process>,
    /// Until one has, a process that ends is taken to be broken for every tile.
    has_answered: AtomicBool,
    has_lost_writes: AtomicBool,
    pub reads: Arc<Reads>,
}

impl<'a> Processes<'a> {
    pub fn new(program: &'a Program, options: &Value, timeout_seconds: u32) -> Result<Self> {
        if let Program::Script(path) = program {
            std::fs::File::open(path).in_file(path)?;
        }
        let (timeout, (idle, has_answered, has_lost_writes)) =
            (Duration::from_secs(timeout_seconds.into()), Default::default());
        Ok(Self {
            program,
            options: options.to_string(),
            timeout,
            idle,
            has_answered,
            has_lost_writes,
            reads: Reads::new().into(),
        })
    }

    /// Ends those that are left. It is an error if they turn out to have had more to write.
    pub fn finish(&self) -> Result<()> {
        let mut processes = self.idle.drain();
        processes.iter_mut().for_each(|process| process.requests = None);
        processes.iter_mut().for_each(|process| _ = self.end(process));
        self.check_writes()
    }

    /// Says how it ended.
    fn end(&self, process: &mut Process) -> String {
        let status = process.end();
        let code = status.as_ref().ok().and_then(ExitStatus::code);
        let wrote_late = matches!(self.program, Program::Script(_)) && code == Some(WROTE_LATE);
        self.has_lost_writes.fetch_or(wrote_late, Ordering::Relaxed);
        status.map_or_else(|cause| cause.to_string(), |status| status.to_string())
    }

    pub fn check_writes(&self) -> Result<()> {
        if self.has_lost_writes.load(Ordering::Relaxed) {
            let cause = "it calls write() some time after done(), when the tile has ended; call done() last";
            return Err(Error::System(format!("{}: {cause}", self.program)));
        }
        Ok(())
    }

    /// Takes back a portion's process, once a script has had time for whatever it has put off.
    pub fn release(&self, mut process: Process) {
        if matches!(self.program, Program::Script(_)) {
            _ = process.requests.as_ref().map(|requests| requests.send(b"\n".into()));
            if !matches!(process.answers.recv_timeout(self.timeout), Ok(Ok(_))) {
                return drop(self.end(&mut process));
            }
        }
        self.idle.give_back(process);
    }

    /// What it writes for a tile, and its result. `held` is the process for all of a portion's tiles.
    pub fn map(&self, held: &mut Option<Process>, data: &TileData) -> Result<(Vec<u8>, Value), Setback> {
        self.check_writes()?;
        let (request, name, tile) = (self.request(data)?, self.program.to_string(), data.tile);
        let mut process = held.take().map_or_else(|| self.idle.take(|_| self.start(data)), Ok)?;
        _ = process.requests.as_ref().map(|requests| requests.send(request));
        let cause = match process.answers.recv_timeout(self.timeout) {
            Ok(Ok(Answer { written, outcome })) => {
                self.has_answered.store(true, Ordering::Relaxed);
                *held = Some(process);
                let bad = |cause| Setback::BadTile(Error::file(&name, format!("{tile}: {cause}")));
                return Ok((written, outcome.map_err(bad)?));
            }
            Ok(Err(cause)) => cause,
            Err(RecvTimeoutError::Timeout) => format!(
                "it gave no result in {} seconds; it must flush its output after each, or be given a longer --timeout",
                self.timeout.as_secs()
            ),
            Err(RecvTimeoutError::Disconnected) => {
                let cause = format!("it ended with no result ({})", self.end(&mut process));
                self.check_writes()?;
                if self.has_answered.load(Ordering::Relaxed) {
                    return Err(Error::file(name, format!("{tile}: {cause}")).into());
                }
                cause
            }
        };
        _ = process.child.kill();
        Err(Error::System(format!("{name}: {tile}: {cause}")).into())
    }

    fn start(&self, data: &TileData) -> Result<Process> {
        let (shell, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
        let mut command = Command::new(if matches!(self.program, Program::Exec(_)) { shell } else { "node" });
        match self.program {
            Program::Exec(text) => command.args([flag, text]),
            Program::Script(path) => {
                let raw = data.sources.iter().filter(|(source, _)| source.is_raw).map(|(source, _)| &*source.name);
                command.args(["-e", NODE_WORKER]).arg(absolute(path)).arg(Value::from_iter(raw).to_string())
            }
        };
        command.env("TERRELLA_MAP_OPTIONS", &self.options).env_remove(SECRET_URLS);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().map_err(|cause| {
            let needed = command.get_program().display();
            Error::System(format!(
                "{}: cannot start `{needed}` ({cause}); install it, and put it on PATH",
                self.program
            ))
        })?;
        let ((requests, asked), (answered, answers)) = (mpsc::channel(), mpsc::channel());
        // A pipe has no timeout, so a thread that can be abandoned does the talking.
        if let Some((input, output)) = child.stdin.take().zip(child.stdout.take()) {
            let reads = self.reads.clone();
            std::thread::spawn(move || converse(input, BufReader::new(output), &asked, &answered, &reads));
        }
        Ok(Process { child, requests: Some(requests), answers })
    }

    fn request(&self, data: &TileData) -> Result<Vec<u8>, Setback> {
        let Tile { zoom, x, y } = data.tile;
        let mut line = format!("{{\"tile\":[{x},{y},{zoom}],\"sources\":{{");
        for (index, (source, layers)) in data.sources.iter().enumerate() {
            line += &format!("{}{}:", if index > 0 { "," } else { "" }, Value::from(&*source.name));
            // Node decodes a tile faster than it would parse the GeoJSON.
            if source.is_raw || matches!(self.program, Program::Script(_)) {
                line.push('"');
                BASE64_STANDARD.encode_string(Vec::from_iter(layers.iter().map(Layer::encoded)).concat(), &mut line);
                line.push('"');
            } else {
                line += &geojson(layers).map_err(|cause| data.damaged(source, cause))?;
            }
        }
        Ok((line + "}}\n").into())
    }
}

/// A collection of features for each layer that has any.
fn geojson(layers: &[Layer]) -> Result<String, Damaged> {
    #[derive(Serialize)]
    #[serde(tag = "type")]
    struct FeatureCollection<T> {
        features: Vec<T>,
    }
    let mut collections = BTreeMap::new();
    for layer in layers.iter().filter(|layer| !layer.is_empty()) {
        let collection = collections.entry(layer.name()).or_insert(FeatureCollection { features: Vec::new() });
        for feature in layer.features() {
            collection.features.push(feature?.to_geojson()?);
        }
    }
    Ok(serde_json::to_string(&collections).expect("its keys are text"))
}

pub(super) struct Process {
    child: Child,
    /// Dropping it closes the process's input.
    requests: Option<Sender<Vec<u8>>>,
    answers: Receiver<Result<Answer, String>>,
}

impl Process {
    fn end(&mut self) -> std::io::Result<ExitStatus> {
        self.requests = None;
        let start = Instant::now();
        while matches!(self.child.try_wait(), Ok(None)) && start.elapsed() < GRACE {
            std::thread::sleep(Duration::from_millis(1));
        }
        _ = self.child.kill();
        self.child.wait()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.end();
    }
}
