//! One view of one plot, and which way it is made.

use std::sync::Arc;

use glam::DVec2;

use super::blocks::{Layout, Scope};
use super::kind::WIDEST_REACH;
use super::places::Places;
use super::recipe::Recipe;
use super::shelf::Shelf;
use super::spool::Spool;
use super::tasks::Plotter;
use super::{Feed, Kind, Plotted};
use crate::job::{Progress, Runner};
use crate::scene::Partition;
use crate::sphere::direction_of;
use crate::{Error, Gpu, Result, View};

/// Pixels must be counted in 31 bits, margins and all.
const WIDEST_LEVEL: u32 = 1 << 30;

/// All that a plot's pixels depend on.
pub(super) struct Subject<'a> {
    pub feed: &'a Feed,
    pub kind: Kind,
    /// Of level 0.
    pub view: &'a View,
    pub scope: &'a Scope,
    /// The first time that is plotted, and one after the last.
    pub span: Option<[f64; 2]>,
}

impl Subject<'_> {
    /// Uploading points pays only if they are counted again, so a feed's first view always streams.
    /// If it `keeps` the records that it streams, the next view does not read their files.
    pub fn plot(
        &self,
        gpu: &Gpu,
        (runner, keeps): (&Runner, bool),
        recipe: Option<&Recipe>,
        watch: &mut dyn FnMut(&[Progress]),
    ) -> Result<Plotted> {
        let shelf = Arc::new(match recipe {
            Some(recipe) => recipe.shelf(&runner.stop)?,
            None => Shelf::Private(Spool::default()),
        });
        let (resident, streams) = (self.feed.resident(gpu), self.feed.begin_view() || recipe.is_some());
        let counted = if streams { None } else { resident.plot(self, &self.layout()?, &shelf, &runner.stop)? };
        let indices = match counted {
            Some(indices) => indices,
            None => Plotter::new(self, &resident.renderer, &shelf, keeps)?.run(runner, recipe, watch)?,
        };
        Plotted::open(shelf, indices, self.scope.levels)
    }

    /// As [`Feed::read`], with only the records of its span.
    pub fn read(&self, chunk: usize, keeps: bool, take: &mut dyn FnMut(&Places) -> Result<()>) -> Result<()> {
        self.feed.read(chunk, keeps, &mut |places| match self.span {
            Some([start, end]) => take(&places.retained(|index| (start..end).contains(&places.times[index]))),
            None => take(places),
        })
    }

    /// An error if it cannot be plotted.
    pub fn layout(&self) -> Result<Layout> {
        let Self { feed, kind, view, scope, .. } = self;
        Err(Error::Usage(if feed.reading.partition == Some(Partition::Input) && kind.smooths() {
            "this plot joins records that lie together, so it cannot be partitioned by input".into()
        } else if !(0.0..=WIDEST_REACH).contains(&kind.reach) {
            let reach = kind.reach;
            format!("a plot may reach {WIDEST_REACH} pixels from a record, not {reach}; lower --radius or --scale")
        } else if view.size().max_element() > WIDEST_LEVEL {
            format!("a plot may be {WIDEST_LEVEL} pixels wide; lower --zoom")
        } else {
            let (scope, reach) = ((*scope).clone(), kind.reach.ceil() as i32);
            return Ok(Layout { size: view.size(), scope, wraps: reach > 0 && wraps(view), reach });
        }))
    }
}

fn wraps(view: &View) -> bool {
    let (size, mapping) = (view.size().as_dvec2(), view.mapping());
    [0.25, 0.5, 0.75].into_iter().all(|down| {
        let sides =
            [1e-9, 1.0 - 1e-9].map(|across| mapping.unproject(size * DVec2::new(across, down)).map(direction_of));
        sides[0]
            .zip(sides[1])
            .is_some_and(|(west, east)| west.distance(east) < 1e-6 && mapping.flattening.pixels_per_radian < size.x)
    })
}
