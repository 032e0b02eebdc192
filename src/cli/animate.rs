//! `terrella animate`.

use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressStyle};
use terrella::export::Movie;
use terrella::scene::Animation;
use terrella::storage::Destination;
use terrella::{AdapterChoice, Result};

use super::scene_arguments::{SceneArguments, start, tell_new_notes};

#[derive(clap::Args)]
pub struct Arguments {
    /// .gif, .apng, .mp4, .webm, numbered PNGs such as frames/%04d.png, or - for raw RGBA on standard output
    #[arg(long, short, value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    scene: SceneArguments,
    #[command(flatten)]
    animation: Animation,
    /// End on the last projection or keyframe, and play once
    #[arg(long, overrides_with = "loop", help_heading = "Animation")]
    no_loop: bool,
}

impl Arguments {
    pub fn run(mut self, adapter: &AdapterChoice) -> Result<()> {
        Movie::check(&self.output)?;
        if self.no_loop {
            self.animation.r#loop = Some(false);
        }
        let scene = self.scene.scene(self.animation, Some(&self.output))?;
        let output = Destination::new(&self.output, true)?;
        let (map, mut renderer) = start(&scene, adapter)?;
        let timeline = map.timeline_for(&self.output)?;
        let style =
            ProgressStyle::with_template("{wide_bar} frame {pos} of {len}, {eta} left").expect("the template is valid");
        let progress = ProgressBar::new(timeline.frames.into()).with_style(style);
        let told = map.notes();
        let outcome = map.animate(&mut renderer, &timeline, output.path(), || progress.inc(1));
        progress.finish_and_clear();
        tell_new_notes(&map, &told);
        outcome.and_then(|()| output.publish()).and_then(|()| self.scene.save(&scene))
    }
}
