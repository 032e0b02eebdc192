//! The command line: a thin user of the library.

mod animate;
mod cluster;
mod count;
mod diff;
mod doctor;
mod examples;
mod info;
mod job_arguments;
mod manual;
mod pack;
mod project;
mod projections;
mod reduce;
mod render;
mod scene_arguments;
mod tiles;
mod trend;
mod view;

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use terrella::{AdapterChoice, Error, Result};

#[derive(Parser)]
#[command(version, about = "Draws maps on the GPU, or quickly without one", args_override_self = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// What to draw on: hardware, software, part of an adapter's name, or a back end such as vulkan or gl
    #[arg(long, global = true, env = "TERRELLA_ADAPTER", value_name = "NAME", help_heading = "Device")]
    adapter: Option<AdapterChoice>,
}

#[derive(Subcommand)]
enum Command {
    /// Open a window on a map. With no command, `terrella` opens one on the Earth
    View(view::Arguments),
    /// Draw one image
    Render(render::Arguments),
    /// Draw a spin, a morph or a tour
    Animate(animate::Arguments),
    /// Pack any number of features into one file, of which a map loads only what is in sight
    Pack(pack::Arguments),
    /// Make a pyramid of web map tiles
    Tiles(tiles::Arguments),
    /// Do the tasks of a cluster's queue
    Worker(cluster::WorkerArguments),
    /// Do the tasks that a job printed with `--queue -`, read as lines
    Task(cluster::TaskArguments),
    /// Show the backlog of each job in a cluster's queue
    Status(cluster::StatusArguments),
    /// Count points, or sum a raster, by region or by tile, and by period
    Count(count::Arguments),
    /// Fit a line to each pixel of a stack of rasters
    Trend(trend::Arguments),
    /// Measure vector tiles, or map a function over them and add up its results
    Reduce(reduce::Arguments),
    /// Convert `lon lat` lines to `x y` in metres, or back
    Project(project::Arguments),
    /// List the projections, or draw them all
    Projections(projections::Arguments),
    /// Say what a file holds
    Info(info::Arguments),
    /// Say which adapter is used, and check that it draws
    Doctor(doctor::Arguments),
    /// Compare two images, and exit with 1 if they differ
    Diff(diff::Arguments),
    /// Print the JSON Schema of scene files, for an editor
    Schema,
    /// Print a script that completes commands and options in a shell
    Completions(manual::Completions),
    /// Print the man page, or write all of them
    Man(manual::Pages),
}

fn command() -> clap::Command {
    examples::added_to(Cli::command())
}

pub fn main() -> ExitCode {
    let cli = Cli::from_arg_matches(&command().get_matches_from(arguments())).unwrap_or_else(|error| error.exit());
    let adapter = cli.adapter.unwrap_or_default();
    // SAFETY: no other thread has been started.
    unsafe { terrella::gpu::prepare_drivers() };
    #[cfg(unix)]
    if matches!(cli.command, Some(Command::Render(_) | Command::Animate(_))) {
        tidy_up_on_signals();
    }
    let outcome = match cli.command {
        None => view::run(None, &adapter),
        Some(Command::View(arguments)) => view::run(Some(arguments), &adapter),
        Some(Command::Render(arguments)) => arguments.run(&adapter),
        Some(Command::Animate(arguments)) => arguments.run(&adapter),
        Some(Command::Tiles(arguments)) => arguments.run(&adapter),
        Some(Command::Worker(arguments)) => arguments.run(&adapter),
        Some(Command::Task(arguments)) => arguments.run(&adapter),
        Some(Command::Status(arguments)) => arguments.run(),
        Some(Command::Count(arguments)) => arguments.run(),
        Some(Command::Trend(arguments)) => arguments.run(&adapter),
        Some(Command::Reduce(arguments)) => arguments.run(),
        Some(Command::Pack(arguments)) => arguments.run(),
        Some(Command::Project(arguments)) => arguments.run(),
        Some(Command::Projections(arguments)) => arguments.run(&adapter),
        Some(Command::Info(arguments)) => arguments.run(),
        Some(Command::Doctor(arguments)) => arguments.run(&adapter),
        Some(Command::Diff(arguments)) => arguments.run(),
        Some(Command::Schema) => print(format_args!("{:#}", terrella::Scene::schema())),
        Some(Command::Completions(arguments)) => arguments.run(command()),
        Some(Command::Man(arguments)) => arguments.run(command()),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::from(if matches!(error, Error::Usage(_)) { 2 } else { 1 })
}

/// Ctrl-C still ends the program at once, but leaves no half-written file.
#[cfg(unix)]
fn tidy_up_on_signals() {
    use signal_hook::consts::{SIGINT, SIGTERM};
    if let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM]) {
        std::thread::spawn(move || {
            for signal in signals.forever() {
                terrella::storage::remove_drafts();
                _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        });
    }
}

/// On Windows, whose shells do not, this expands `*.tif`.
/// `--fit` takes a following word only if that is one of its values, so that an input may come next.
fn arguments() -> Vec<OsString> {
    let mut arguments: Vec<OsString> = Vec::new();
    for argument in wild::args_os() {
        match arguments.last_mut() {
            Some(last) if last == "--fit" && (argument == "world" || argument == "data") => {
                last.extend(["=".into(), argument])
            }
            _ => arguments.push(argument),
        }
    }
    arguments
}

/// A reader that has seen enough, such as `head`, is no error.
fn written(outcome: std::io::Result<()>) -> Result<()> {
    match outcome {
        Err(cause) if cause.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Error::System(format!("cannot write the output: {cause}")))
        }
        _ => Ok(()),
    }
}

fn print(text: impl std::fmt::Display) -> Result<()> {
    written(writeln!(std::io::stdout(), "{text}"))
}
