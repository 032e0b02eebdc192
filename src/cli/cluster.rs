//! `terrella worker`, `terrella task` and `terrella status`.

use std::fmt::Write;
use std::io::{self, BufReader};
use std::num::NonZeroUsize;
use std::time::Duration;

use indicatif::{HumanCount, HumanDuration};
use terrella::job::{Backlog, Failure, Status, Worker};
use terrella::{AdapterChoice, Result};

use super::job_arguments::stop_on_signals;

/// A submitter writes its status each second.
const LONGEST_SILENCE: u64 = 10;

#[derive(clap::Args)]
pub struct TaskArguments {
    /// How many tasks run at once [default: one more than the cores]
    #[arg(long, value_name = "N")]
    workers: Option<NonZeroUsize>,
    /// Let jobs run this program, written exactly as they give it to --exec or --map. It may be repeated
    #[arg(long, value_name = "COMMAND")]
    allow_command: Vec<String>,
}

#[derive(clap::Args)]
pub struct WorkerArguments {
    /// nats://HOST or tls://HOST
    #[arg(long, value_name = "URL")]
    queue: String,
    /// Take only the tasks of this stage, such as draw or store. It may be repeated
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    stage: Vec<String>,
    /// Take tasks from another machine's server although it asks for no login
    #[arg(long)]
    trust_network: bool,
    #[command(flatten)]
    tasks: TaskArguments,
}

#[derive(clap::Args)]
pub struct StatusArguments {
    /// nats://HOST or tls://HOST
    #[arg(long, value_name = "URL")]
    queue: String,
    /// Print a list of jobs as JSON
    #[arg(long)]
    json: bool,
    /// Take a job out of the queue. Its command can still resume it
    #[arg(long, value_name = "JOB", conflicts_with = "json")]
    cancel: Option<String>,
}

fn log(line: &str) {
    eprintln!("note: {line}");
}

impl TaskArguments {
    fn worker(self, adapter: &AdapterChoice) -> Worker {
        let usual = Worker::new(terrella::job_kinds());
        Worker {
            threads: self.workers.unwrap_or(usual.threads),
            commands: self.allow_command,
            adapter: adapter.clone(),
            ..usual
        }
    }

    pub fn run(self, adapter: &AdapterChoice) -> Result<()> {
        self.worker(adapter).run_lines(BufReader::new(io::stdin()), io::stdout(), log)
    }
}

impl WorkerArguments {
    pub fn run(self, adapter: &AdapterChoice) -> Result<()> {
        let (stages, trusts_network, stop) = (self.stage, self.trust_network, stop_on_signals()?);
        Worker { stages, trusts_network, stop, ..self.tasks.worker(adapter) }.serve(&self.queue, log)
    }
}

impl StatusArguments {
    pub fn run(self) -> Result<()> {
        if let Some(job) = &self.cancel {
            return Status::cancel(&self.queue, job);
        }
        match Status::all(&self.queue)? {
            jobs if self.json => super::print(serde_json::json!(jobs)),
            jobs if jobs.is_empty() => super::print("There are no jobs."),
            jobs => super::print(Vec::from_iter(jobs.iter().map(table)).join("\n\n")),
        }
    }
}

fn table(status: &Status) -> String {
    let silence = HumanDuration(Duration::from_secs(status.silence()));
    let state = match status.silence() {
        _ if status.is_over => format!("failed {silence} ago"),
        0..=LONGEST_SILENCE => "running".into(),
        _ => format!("its submitter has been silent for {silence}; run its command again"),
    };
    let row = |cells: [&str; 7]| {
        let [stage, queued, running, done, failed, total, unit] = cells;
        format!("\n  {stage:10} {queued:>8} {running:>8} {done:>14} {failed:>8} {total:>14} {unit}")
            .trim_end()
            .to_owned()
    };
    let mut text = format!("{} {}: {state}", status.kind, status.job);
    text += &row(["stage", "queued", "running", "done", "failed", "of", ""]);
    for Backlog { stage, unit, done, failed, total, queued, running } in &status.stages {
        let counts = [*queued, *running, Some(*done), Some(*failed), Some(*total)];
        let [queued, running, done, failed, total] =
            counts.map(|count| count.map_or("-".into(), |count| HumanCount(count).to_string()));
        text += &row([stage, &queued, &running, &done, &failed, &total, unit]);
    }
    status.failures.iter().for_each(|Failure { task, error }| _ = write!(text, "\n  failed: {task}: {error}"));
    status.refusals.iter().for_each(|refusal| _ = write!(text, "\n  refused by {refusal}"));
    text
}
