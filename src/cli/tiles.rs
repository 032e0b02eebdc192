//! `terrella tiles`.

use std::path::PathBuf;

use serde_json::json;
use terrella::tile::{Options, Pyramid, Writing, store};
use terrella::{AdapterChoice, Error, Result};

use super::job_arguments::{JobArguments, LedgerArguments, watch};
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
    /// A folder for z/x/y.png, or a .mbtiles or .pmtiles file, here or at s3://BUCKET/
    #[arg(long, short, value_name = "OUT")]
    output: PathBuf,
    /// Print progress each second, and then the outcome, as lines of JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    record: LedgerArguments,
    #[command(flatten)]
    job: JobArguments,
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

        let writing = Writing { force: self.record.force, ledger: self.record.ledger, runner: self.job.runner()? };
        let outcome = pyramid.save(&mut renderer, &self.output, &writing, watch(self.json))?;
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
