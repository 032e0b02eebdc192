//! `terrella tiles`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, MultiProgress, ProgressBar, ProgressStyle};
use serde_json::json;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;
use terrella::job::{Progress, Runner, Stop};
use terrella::tile::{Options, Pyramid, Writing, store};
use terrella::{AdapterChoice, Error, Result};

use super::scene_arguments::{SceneArguments, start};

#[derive(clap::Args)]
#[command(
    mut_arg("inputs", |inputs| inputs.required(true)),
    // Here a zoom is a level of the pyramid, and the options that frame a still mean nothing.
    mut_arg("zoom", |zoom| zoom.long("close-in").hide(true)),
    mut_arg("size", |size| size.hide(true)),
    mut_arg("print_size", |size| size.hide(true)),
    mut_arg("dpi", |dpi| dpi.hide(true)),
    mut_arg("fit", |fit| fit.hide(true)),
    mut_arg("bare", |bare| bare.hide(true)),
    mut_arg("projection", |projection| projection.help("The grid's projection, if not Web Mercator: a name, a PROJ string or EPSG:n")),
    mut_arg("bbox", |bbox| bbox.help("Make only the tiles that touch a region, in degrees. W > E crosses the dateline")),
    mut_arg("extent", |extent| extent.help("The square that is the one tile of zoom 0, in projected metres")),
    mut_arg("background", |background| background.help("The colour beneath every tile that is not empty. JPEG's default is white")),
)]
pub struct Arguments {
    /// A folder for z/x/y.png, or a .mbtiles or .pmtiles file
    #[arg(long, short, value_name = "OUT")]
    output: PathBuf,
    /// Replace an output that is not this job's, or is finished
    #[arg(long)]
    force: bool,
    /// Print progress each second, and then the outcome, as lines of JSON
    #[arg(long)]
    json: bool,
    /// How many tasks run at once [default: one more than the cores]
    #[arg(long, value_name = "N")]
    workers: Option<NonZeroUsize>,
    /// Where the record of the job is kept [default: OUT.ledger]
    #[arg(long, value_name = "FILE")]
    ledger: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
    #[command(flatten, next_help_heading = None)]
    scene: SceneArguments,
}

impl Arguments {
    pub fn run(self, adapter: &AdapterChoice) -> Result<()> {
        self.options.check()?;
        store::check(&self.output)?;
        let framing = self.scene.options().framing;
        if framing.size.is_some() || framing.print_size.is_some() || framing.dpi.is_some() {
            return Err(Error::Usage("tiles have no size or dpi; give --zoom, --tile-size and --scale".into()));
        }
        let mut scene = self.scene.scene(Default::default(), Some(&self.output))?;
        scene.setting.bare = Some(true);
        let (map, mut renderer) = start(&scene, adapter)?;
        let pyramid = Pyramid::new(&map, &self.options)?;

        let mut runner = Runner { stop: stop_on_signals()?, ..Runner::default() };
        runner.workers = self.workers.unwrap_or(runner.workers);
        let writing = Writing { force: self.force, ledger: self.ledger, runner };
        let outcome = match self.json {
            true => pyramid.save(&mut renderer, &self.output, &writing, lines()),
            false => pyramid.save(&mut renderer, &self.output, &writing, bars()),
        }?;
        if self.json {
            let (mut summary, zooms) = (json!(outcome), pyramid.description().zooms);
            summary["minzoom"] = zooms.shallowest.into();
            summary["maxzoom"] = zooms.deepest.into();
            super::print(summary)?;
        }
        outcome.into_result()?;
        self.scene.save(&scene)
    }
}

/// The first signal lets the tasks in hand finish, and a second ends the process.
fn stop_on_signals() -> Result<Stop> {
    let stop = Stop::default();
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_default(signal, stop.0.clone())
            .and_then(|_| flag::register(signal, stop.0.clone()))
            .map_err(|cause| Error::System(format!("cannot listen for Ctrl-C: {cause}")))?;
    }
    Ok(stop)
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

/// A bar for each stage that has work, on a terminal. They are cleared when this is dropped.
fn bars() -> impl FnMut(&[Progress]) {
    let style = ProgressStyle::with_template("{prefix:8}{wide_bar} {human_pos:>9} of {human_len:9} {msg:40}");
    let (style, all, mut bars) = (style.expect("the template is valid"), MultiProgress::new(), Vec::new());
    move |stages| {
        for (index, stage) in stages.iter().filter(|stage| stage.total > 0).enumerate() {
            if index == bars.len() {
                bars.push(all.add(ProgressBar::new(stage.total).with_style(style.clone()).with_prefix(stage.stage)));
            }
            let left = stage.seconds_left.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
            let left = left.map_or_else(String::new, |left| format!(", {:#} left", HumanDuration(left)));
            let failed = if stage.failed > 0 { format!(", {} failed", stage.failed) } else { String::new() };
            bars[index].set_position(stage.done);
            bars[index].set_message(format!("{:.0} {}/s{left}{failed}", stage.per_second, stage.unit));
        }
    }
}
