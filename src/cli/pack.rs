//! `terrella pack`.

use std::path::{Path, PathBuf};

use indicatif::{DecimalBytes, HumanCount};
use serde_json::json;
use terrella::pack::{Options, Packing, Repairs, Summary};
use terrella::scene::Reading;
use terrella::sphere::Edges;
use terrella::{Result, Scene};

use super::job_arguments::{JobArguments, watch};

#[derive(clap::Args)]
pub struct Arguments {
    /// Vector files of any formats, FILE#LAYER, or a scene (.toml) that says how to read each. Later ones lie on top
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    /// The pack
    #[arg(long, short, value_name = "FILE.terrella")]
    output: PathBuf,
    #[command(flatten)]
    options: Options,
    /// Print progress each second, and then the summary, as lines of JSON
    #[arg(long)]
    json: bool,
    /// How edges run between coordinates, if not as the files say
    #[arg(long, help_heading = "Reading")]
    edges: Option<Edges>,
    /// The coordinate system of every input, in place of any it names: EPSG:n, a PROJ string or WKT
    #[arg(long, help_heading = "Reading")]
    crs: Option<String>,
    /// The column of longitudes or eastings in a table
    #[arg(long, value_name = "COLUMN", help_heading = "Reading")]
    lon: Option<String>,
    /// The column of latitudes or northings in a table
    #[arg(long, value_name = "COLUMN", help_heading = "Reading")]
    lat: Option<String>,
    #[command(flatten)]
    job: JobArguments,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let Self { edges, crs, lon, lat, .. } = self;
        let reading = Reading { edges, crs, lon, lat, ..Reading::default() };
        let scene = Scene::of(&self.inputs)?.overlaid(Scene { reading, ..Scene::default() });
        let packing = Packing::new(&scene, &self.options, &self.output)?;
        packing.note().inspect(|note| eprintln!("note: {note}"));
        let summary = packing.run(&self.job.runner()?, watch(self.json))?;
        for own in &summary.sources {
            own.note.iter().for_each(|note| eprintln!("note: {}: {note}", own.source));
            if let (0, Some(fault)) = (own.records.packed + own.records.repeats, &own.first_fault) {
                eprintln!("note: {}: none of it is packed; {}", own.source, fault.replace(char::is_control, " "));
            }
        }
        if self.json {
            let mut line = json!(summary);
            line["status"] = "done".into();
            return super::print(line);
        }
        super::print(in_words(&summary, &self.output).join("\n"))
    }
}

fn in_words(Summary { records, cells, bytes, rejects, .. }: &Summary, output: &Path) -> Vec<String> {
    let [read, packed, rejected, repaired] =
        [records.read, records.packed, records.rejected, records.repaired].map(HumanCount);
    let counted = |counts: &[(u64, &str)]| {
        let some = counts.iter().filter(|(count, _)| *count > 0);
        Vec::from_iter(some.map(|&(count, what)| format!("{} {what}", HumanCount(count)))).join(", ")
    };
    let mut lines = vec![format!("{read} read = {packed} packed + {rejected} rejected")];
    if let Some(path) = rejects {
        let causes = counted(&[(records.rejected - records.repeats, "damaged"), (records.repeats, "repeated")]);
        lines.push(format!("rejected: {causes}; see {}", path.display()));
    }
    if records.repaired > 0 {
        let Repairs { self_intersections, spikes, duplicate_points, open_rings, empty_parts } = records.repairs;
        let faults = counted(&[
            (self_intersections, "with self-intersections"),
            (spikes, "with spikes"),
            (duplicate_points, "with duplicate points"),
            (open_rings, "with open rings"),
            (empty_parts, "with empty parts"),
        ]);
        lines.push(format!("{repaired} repaired: {faults}"));
    }
    if records.keyless > 0 {
        lines.push(format!("{} had no key to be merged by, and were kept", HumanCount(records.keyless)));
    }
    lines.push(format!("{}: {} in {} cells", output.display(), DecimalBytes(*bytes), HumanCount(*cells)));
    lines
}
