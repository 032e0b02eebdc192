//! `terrella view`.

use terrella::{AdapterChoice, Result};

use super::scene_arguments::SceneArguments;

#[derive(clap::Args)]
pub struct Arguments {
    /// Spin for this many frames, print the frames a second, and exit
    #[arg(long, value_name = "FRAMES", value_parser = clap::value_parser!(u32).range(1..))]
    benchmark: Option<u32>,
    #[command(flatten)]
    scene: SceneArguments,
}

#[cfg(feature = "viewer")]
pub fn run(arguments: Option<Arguments>, adapter: &AdapterChoice) -> Result<()> {
    use terrella::Error;
    use terrella::viewer::Viewer;

    let viewer = Viewer { adapter: adapter.clone(), ..Viewer::default() };
    let Some(Arguments { benchmark, scene }) = arguments else { return viewer.run() };
    let viewer = Viewer { inputs: scene.inputs.clone(), options: scene.options(), ..viewer };
    match scene.scene(Default::default(), None) {
        Ok(_) => scene.save(&viewer.scene()?)?,
        // The window shows what is wrong with a scene file, and reads it again once it is mended.
        Err(Error::File { .. }) => {}
        Err(error) => return Err(error),
    }
    match benchmark {
        Some(frames) => viewer.benchmark(frames)?.map_or(Ok(()), super::print),
        None => viewer.run(),
    }
}

#[cfg(not(feature = "viewer"))]
pub fn run(_: Option<Arguments>, _: &AdapterChoice) -> Result<()> {
    Err(terrella::Error::System(
        "this build has no viewer; build it with the feature `viewer`, or draw to a file with `terrella render -o map.png`"
            .into(),
    ))
}
