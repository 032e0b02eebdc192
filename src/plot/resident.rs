//! Points that stay on the device, where each further view counts them. Only the counts come back.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use glam::IVec2;
use rayon::prelude::*;

use super::blocks::{Layout, Pane};
use super::plates::Engraver;
use super::shelf::{Shelf, Stored};
use super::subject::Subject;
use crate::job::Stop;
use crate::locked::Locked;
use crate::render::Points;
use crate::{Error, Gpu, Renderer, Result};

/// They take 1 GB, and no count of them overflows.
const MOST_POINTS: u64 = 1 << 27;

/// What a feed has on one device.
pub(super) struct Resident {
    gpu: Gpu,
    /// It keeps the shaders from one view to the next.
    pub renderer: Mutex<Renderer>,
    /// By the bits of their span. There is nothing if they are too many.
    points: Mutex<HashMap<Option<[u64; 2]>, Option<Uploaded>>>,
}

type Uploaded = Arc<[Points]>;

impl Resident {
    pub fn new(gpu: &Gpu) -> Self {
        Self { gpu: gpu.clone(), renderer: Mutex::new(Renderer::new(gpu)), points: Mutex::default() }
    }

    pub fn is_on(&self, gpu: &Gpu) -> bool {
        self.gpu.is(gpu)
    }

    /// Gives what the tasks of a plot would, if it is one that counts and the device can hold its points and pixels.
    pub fn plot(&self, subject: &Subject, layout: &Layout, shelf: &Shelf, stop: &Stop) -> Result<Option<Vec<Stored>>> {
        let Subject { feed, kind, view, .. } = subject;
        let fits = layout.scope.levels == 1 && feed.positions() <= MOST_POINTS;
        let Some(counting) = kind.plot.counting().filter(|_| fits) else { return Ok(None) };
        let Some(counter) = self.renderer.locked().counter(view, layout.margin()) else { return Ok(None) };
        let Some(points) = self.points(subject, stop)? else { return Ok(None) };
        let counts = counter.count(&points, &|| stop.check())?;
        let engrave = |band: Pane| {
            let mut engraver = Engraver::new(shelf, 1, kind.fades_below);
            engraver.add(&band, counting.image(canvas(&counts, layout, &band), band.size().x as usize))?;
            engraver.finish()
        };
        layout.bands().into_par_iter().map(engrave).collect::<Result<_>>().map(Some)
    }

    fn points(&self, subject: &Subject, stop: &Stop) -> Result<Option<Uploaded>> {
        let span = subject.span.map(|span| span.map(f64::to_bits));
        if let Some(known) = self.points.locked().get(&span) {
            return Ok(known.clone());
        }
        let uploaded = self.upload(subject, stop)?;
        Ok(self.points.locked().entry(span).or_insert(uploaded).clone())
    }

    fn upload(&self, subject: &Subject, stop: &Stop) -> Result<Option<Uploaded>> {
        let (waiting, all, total) = (Mutex::new(Vec::new()), Mutex::new(Vec::new()), AtomicU64::new(0));
        let most = Points::most(&self.gpu);
        let send = |positions: &[[i32; 2]]| {
            positions
                .chunks(most)
                .try_for_each(|some| Points::resident(&self.gpu, some).map(|own| all.locked().push(own)))
        };
        let read = (0..subject.feed.chunks()).into_par_iter().try_for_each(|chunk| {
            // Each other span will read them again.
            subject.read(chunk, subject.span.is_some(), &mut |places| {
                stop.check()?;
                let count = places.points.len();
                if total.fetch_add(count as u64, Ordering::Relaxed) > MOST_POINTS {
                    return Err(Error::Usage("the files have more points than their first chunks suggest".into()));
                }
                let mut waiting = waiting.locked();
                let full = if waiting.len() + count > most { std::mem::take(&mut *waiting) } else { Vec::new() };
                waiting.extend_from_slice(&places.points);
                drop(waiting);
                send(&full)
            })
        });
        if total.into_inner() > MOST_POINTS {
            return Ok(None);
        }
        read.and_then(|()| send(&waiting.locked()))?;
        Ok(Some(std::mem::take(&mut *all.locked()).into()))
    }
}

/// A band's part of the counts, which like its canvas run on past the sides of the image.
fn canvas(counts: &[u32], layout: &Layout, band: &Pane) -> Vec<f64> {
    let (width, turn) = (band.size().x as usize, layout.size.x as usize);
    let [top, bottom] = band.canvas.map(|IVec2 { y, .. }| (y + layout.reach) as usize * width);
    let mut canvas: Vec<_> = counts[top..bottom].iter().map(|&count| f64::from(count)).collect();
    for (sums, row) in canvas.chunks_mut(width).zip(counts[top..bottom].chunks(width)).filter(|_| layout.wraps) {
        for (west, east) in (0..).zip(turn..width) {
            sums[west] += f64::from(row[east]);
            sums[east] += f64::from(row[west]);
        }
    }
    canvas
}
