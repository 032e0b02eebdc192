//! `terrella render`.

use std::path::PathBuf;

use terrella::map::Encoding;
use terrella::plot::Plotting;
use terrella::storage::Destination;
use terrella::{AdapterChoice, Drawing, Result};

use super::job_arguments::{JobArguments, watch};
use super::scene_arguments::{SceneArguments, start, tell_new_notes};

#[derive(clap::Args)]
pub struct Arguments {
    /// The image: .png, .jpg, .webp, .tif, .svg or .pdf
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// From 1 to 100, for JPEG and WebP
    #[arg(long, value_parser = clap::value_parser!(u8).range(1..=100))]
    quality: Option<u8>,
    #[command(flatten)]
    scene: SceneArguments,
    #[command(flatten)]
    job: JobArguments,
}

impl Arguments {
    pub fn run(self, adapter: &AdapterChoice) -> Result<()> {
        Drawing::check(&self.output)?;
        let scene = self.scene.scene(Default::default(), Some(&self.output))?;
        let output = Destination::new(&self.output, true)?;
        let (map, mut renderer) = start(&scene, adapter)?;
        let encoding = Encoding { quality: self.quality, dpi: scene.framing.resolution() };
        let (view, told) = (map.view()?, map.notes());
        let folder = Some(output.path().with_added_extension("spill"));
        let plotting =
            Plotting { runner: self.job.runner_without_signals().writing_to(&self.output), folder, chunk_bytes: None };
        let plotted = map.plotted(renderer.gpu(), &view, &plotting, watch(false))?;
        tell_new_notes(&plotted, &told);
        plotted.drawing().save(&mut renderer, &view, output.path(), encoding)?;
        output.publish()?;
        self.scene.save(&scene)
    }
}
