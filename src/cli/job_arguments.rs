//! The arguments and the progress that all long jobs share.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, MultiProgress, ProgressBar, ProgressStyle};
use serde_json::json;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;
use terrella::job::{Cluster, Progress, Runner, Stop};
use terrella::{Error, Result};

/// Where tasks run.
#[derive(clap::Args)]
pub struct JobArguments {
    /// How many tasks run at once on this machine [default: one more than the cores]
    #[arg(long, value_name = "N", help_heading = "Job")]
    pub workers: Option<NonZeroUsize>,
    /// How often a task is tried before it is set aside [default: 3]
    #[arg(long, value_name = "N", help_heading = "Job")]
    tries: Option<NonZeroU32>,
    /// Send the tasks to `terrella worker`s through nats://HOST or tls://HOST, or print them for `terrella task` with -
    #[arg(long, value_name = "URL", help_heading = "Job")]
    queue: Option<String>,
    /// A folder or s3:// prefix that all workers reach, for data between stages [default: beside the output]
    #[arg(long, value_name = "FOLDER|URL", requires = "queue", help_heading = "Job")]
    shuffle: Option<PathBuf>,
    /// How long a worker may be silent before its task goes to another [default: 30]
    #[arg(long, value_name = "SECONDS", requires = "queue", help_heading = "Job")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=86_400))]
    lease: Option<u64>,
}

/// For a job whose output has a ledger.
#[derive(clap::Args)]
pub struct LedgerArguments {
    /// Replace an output that is not this job's, or is finished
    #[arg(long)]
    pub force: bool,
    /// Where the record of the job is kept [default: OUT.ledger]
    #[arg(long, value_name = "FILE", help_heading = "Job")]
    pub ledger: Option<PathBuf>,
}

impl JobArguments {
    /// A runner that Ctrl-C stops once the tasks in hand are done.
    pub fn runner(&self) -> Result<Runner> {
        Ok(Runner { stop: stop_on_signals()?, ..self.runner_without_signals() })
    }

    /// For a command that Ctrl-C ends at once.
    pub fn runner_without_signals(&self) -> Runner {
        let usual = Runner::default();
        Runner {
            workers: self.workers.unwrap_or(usual.workers),
            tries: self.tries.unwrap_or(usual.tries),
            lease: self.lease.map_or(usual.lease, Duration::from_secs),
            cluster: self.queue.clone().map(|queue| Cluster { queue, shuffle: self.shuffle.clone() }),
            ..usual
        }
    }
}

/// The first signal lets the tasks in hand finish, and a second ends the process.
pub fn stop_on_signals() -> Result<Stop> {
    let stop = Stop::default();
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_default(signal, stop.0.clone())
            .and_then(|_| flag::register(signal, stop.0.clone()))
            .map_err(|cause| Error::System(format!("cannot listen for Ctrl-C: {cause}")))?;
    }
    Ok(stop)
}

/// Shows the progress of one job, or of several in a row.
pub type Watch = Box<dyn FnMut(&[Progress]) + Send>;

/// Lines of JSON on standard output, or else bars on a terminal.
pub fn watch(as_json: bool) -> Watch {
    if as_json { Box::new(lines()) } else { Box::new(bars()) }
}

/// A line of JSON each second.
fn lines() -> impl FnMut(&[Progress]) {
    let mut last = Instant::now();
    move |stages| {
        if last.elapsed() >= Duration::from_secs(1) {
            last = Instant::now();
            _ = super::print(json!({ "status": "running", "stages": stages }));
        }
    }
}

/// A bar for each stage that has work. They are cleared when this is dropped.
fn bars() -> impl FnMut(&[Progress]) {
    let style = ProgressStyle::with_template("{prefix:8}{wide_bar} {human_pos:>9} of {human_len:9} {msg:40}");
    let (style, all, mut bars) = (style.expect("the template is valid"), MultiProgress::new(), Vec::new());
    move |stages| {
        let stages = Vec::from_iter(stages.iter().filter(|stage| stage.total > 0));
        bars.resize_with(stages.len(), || all.add(ProgressBar::no_length().with_style(style.clone())));
        for (bar, stage) in bars.iter().zip(stages) {
            let left = stage.seconds_left.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
            let left = left.map_or_else(String::new, |left| format!(", {:#} left", HumanDuration(left)));
            let failed = if stage.failed > 0 { format!(", {} failed", stage.failed) } else { String::new() };
            bar.set_prefix(stage.stage);
            bar.set_length(stage.total);
            bar.set_position(stage.done);
            bar.set_message(match stage.awaits_workers {
                true => "waiting for a worker".into(),
                false => format!("{:.0} {}/s{left}{failed}", stage.per_second, stage.unit),
            });
        }
    }
}
