//! `terrella render`.

use std::path::PathBuf;

use terrella::map::Encoding;
use terrella::storage::Destination;
use terrella::{AdapterChoice, Drawing, Result};

use super::scene_arguments::{SceneArguments, start};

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
}

impl Arguments {
    pub fn run(self, adapter: &AdapterChoice) -> Result<()> {
        Drawing::check(&self.output)?;
        let scene = self.scene.scene(Default::default(), Some(&self.output))?;
        let output = Destination::new(&self.output, true)?;
        let (map, mut renderer) = start(&scene, adapter)?;
        let encoding = Encoding { quality: self.quality, dpi: scene.framing.resolution() };
        map.drawing().save(&mut renderer, &map.view()?, output.path(), encoding)?;
        output.publish()?;
        self.scene.save(&scene)
    }
}
