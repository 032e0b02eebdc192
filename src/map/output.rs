//! Draws a map to files.

use std::path::Path;

use super::relay::{HandOn, relay};
use super::{Fade, LabelMemory, Map, Moment, Timeline};
use crate::Result;
use crate::export::{Georeference, Movie, MovieFormat, MovieOptions, Still, StillOptions};
use crate::graphic::Sheet;
use crate::plot::Plotting;
use crate::projection::View;
use crate::render::{Drawing, Renderer};

const SECONDS_A_FADE: f64 = 0.2;
/// Of a plot, whose legend must hold for the whole animation.
const FRAMES_THAT_CHOOSE_COLORS: u32 = 6;

/// How a file is written.
#[derive(Clone, Copy, Debug, Default)]
pub struct Encoding {
    /// From 1 to 100, for JPEG and WebP.
    pub quality: Option<u8>,
    /// Pixels to the inch.
    pub dpi: Option<f64>,
}

impl Drawing {
    /// Checks that a file's extension names a format that [`Drawing::save`] writes.
    pub fn check(path: &Path) -> Result<()> {
        if Sheet::suits(path) { Ok(()) } else { Still::check(path) }
    }

    /// Writes a file whose format is its extension, whole or not at all. Pixels take memory that does not grow with
    /// their height.
    pub fn save(&self, renderer: &mut Renderer, view: &View, path: impl AsRef<Path>, encoding: Encoding) -> Result<()> {
        let Encoding { quality, dpi } = encoding;
        if Sheet::suits(path.as_ref()) {
            return renderer.sheet(self, view)?.save(path.as_ref(), dpi);
        }
        let frame = view.frame();
        let extent = [frame.extent.min.x, frame.extent.min.y, frame.extent.max.x, frame.extent.max.y];
        let georeference =
            (!view.is_morphing()).then(|| Georeference { proj: frame.proj_string(), epsg: frame.epsg(), extent });
        let mut still = Still::create(
            path.as_ref(),
            view.size(),
            &StillOptions { opaque: self.background.is_opaque(), quality, dpi, georeference },
        )?;
        relay(
            |rows| still.write_rows(rows),
            |hand_on| {
                let mut band = Vec::new();
                renderer.rows(self, view, |rows| {
                    band.extend_from_slice(rows);
                    hand_on(&mut band)
                })
            },
        )?;
        still.finish()
    }
}

impl Map {
    /// Writes the scene's still: `.png`, `.jpg`, `.webp`, `.tif`, `.svg` or `.pdf`.
    pub fn save(&self, renderer: &mut Renderer, path: impl AsRef<Path>) -> Result<()> {
        self.scene.refuse_to_overwrite(path.as_ref())?;
        let (view, encoding) = (self.view()?, Encoding { dpi: self.scene.framing.resolution(), quality: None });
        self.plotted(renderer.gpu(), &view, &Plotting::default(), |_| {})?
            .drawing()
            .save(renderer, &view, path, encoding)
    }

    /// The scene's animation as it would be for a target such as `spin.gif`.
    pub fn timeline_for(&self, target: impl AsRef<Path>) -> Result<Timeline> {
        let format = Movie::check(target.as_ref())?;
        // GIF counts hundredths of a second, so only some rates play evenly.
        self.timeline((format.loops_by_default(), if format == MovieFormat::Gif { 25.0 } else { 30.0 }))
    }

    /// Writes an animation: `.gif`, `.apng`, `.mp4`, `.webm`, `frames/%04d.png`, or `-` for raw RGBA on standard output.
    /// `on_frame` is called after each frame.
    pub fn animate(
        &self,
        renderer: &mut Renderer,
        timeline: &Timeline,
        target: impl AsRef<Path>,
        on_frame: impl FnMut(),
    ) -> Result<()> {
        let (target, drawing) = (target.as_ref(), self.drawing());
        let mut replaced = Movie::files(target, timeline.frames).filter(|file| file.exists());
        replaced.try_for_each(|file| self.scene.refuse_to_overwrite(&file))?;
        let spread = |count: u32| {
            (0..count.min(timeline.frames)).map(move |nth| nth * timeline.frames / count.min(timeline.frames))
        };
        let frames = spread(FRAMES_THAT_CHOOSE_COLORS).map(|frame| (timeline.view(frame), timeline.step(frame)));
        let map = self.with_steady_plots(renderer.gpu(), &frames.collect::<Vec<_>>())?;
        let options = MovieOptions {
            fps: timeline.fps,
            frames: timeline.frames,
            looped: timeline.is_looped,
            opaque: drawing.background.is_opaque(),
        };
        let mut movie = Movie::create(target, timeline.view(0).size(), &options)?;
        for frame in spread(Movie::check(target)?.palette_samples()) {
            let drawing = map.drawing_at(&Moment { step: timeline.step(frame), ..Moment::default() });
            movie.sample(&renderer.pixels(&drawing, &timeline.view(frame))?)?;
        }

        relay(|frame| movie.write_frame(frame), |hand_on| map.draw_frames(renderer, timeline, hand_on, on_frame))?;
        movie.finish()
    }

    fn draw_frames(
        &self,
        renderer: &mut Renderer,
        timeline: &Timeline,
        hand_on: HandOn,
        mut on_frame: impl FnMut(),
    ) -> Result<()> {
        let (memory, fading) = (LabelMemory::default(), 1.0 / (SECONDS_A_FADE * timeline.fps) as f32);
        // Labels end where they are in the last frame's still, or in a loop the first's.
        let last = timeline.frames - 1;
        let end = timeline.view(if timeline.is_looped { 0 } else { last });
        let shot =
            |frame| (timeline.view(frame), timeline.step(frame), (last - frame) as f32 * fading <= Fade::LONGEST);
        let (mut pixels, mut repeated) = (Vec::new(), Vec::new());
        for frame in 0..=last {
            let own = shot(frame);
            let (view, step, is_ending) = &own;
            if repeated.is_empty() {
                let is_cut = frame == last || *step != timeline.step(frame.saturating_sub(1));
                let goal = is_ending.then(|| end.clone());
                let fade = Some(Fade { memory: memory.clone(), step: if is_cut { 1.0 } else { fading }, goal });
                renderer.append_pixels(
                    &self.drawing_at(&Moment { step: *step, fade, ..Moment::default() }),
                    view,
                    &mut pixels,
                )?;
            } else {
                pixels.append(&mut repeated);
            }
            // A hold, or a step of a series, is drawn once.
            if frame < last && memory.is_at_rest() && shot(frame + 1) == own {
                repeated.extend_from_slice(&pixels);
            }
            hand_on(&mut pixels)?;
            on_frame();
        }
        Ok(())
    }
}
