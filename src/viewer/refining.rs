//! Plots all the records once the view is at rest. Until then the window shows a sample of them.

use std::sync::{Arc, Mutex};

use super::task::Task;
use crate::job::{Runner, Stop};
use crate::locked::Locked;
use crate::map::Moment;
use crate::plot::{Plotting, Scope};
use crate::{AdapterChoice, Gpu, Map, Result, View};

#[derive(Default)]
pub struct Refining {
    /// The view, step, scale and revision of the last one that was begun, which is not tried again if it fails.
    subject: Option<(View, usize, Option<f64>, u64)>,
    task: Option<Task<Map>>,
    stop: Stop,
    /// A device of its own keeps the window from waiting on it. The points stay there from one view to the next.
    gpu: Arc<Mutex<Option<Gpu>>>,
}

impl Refining {
    pub fn progress(&self) -> Option<(&str, f64)> {
        self.task.as_ref().map(Task::progress)
    }

    /// Gives the map with its plots made, once they are. There is no `resting` map while the view moves.
    pub fn poll(
        &mut self,
        resting: Option<&Map>,
        (view, moment, revision): (View, Moment, u64),
        adapter: &AdapterChoice,
    ) -> Option<Result<Map>> {
        let map = resting.filter(|map| map.would_sample(&view, &moment));
        let subject = map.map(|_| (view.clone(), moment.step, moment.scale, revision));
        if subject == self.subject {
            return self.task.take_if(|task| task.is_finished()).map(Task::finish);
        }
        std::mem::take(&mut self.stop).set();
        let plotting =
            Plotting { runner: Runner { stop: self.stop.clone(), ..Runner::default() }, ..Plotting::default() };
        let (adapter, kept) = (adapter.clone(), self.gpu.clone());
        let plot = move |map: Map| {
            let mut kept = kept.locked();
            let sound = kept.take().filter(|gpu| gpu.check().is_ok());
            let gpu = kept.insert(sound.map_or_else(|| Gpu::new(&adapter), Ok)?);
            map.plotted_at(gpu, (&view, &Scope::default(), &moment), &plotting, |_| {})
        };
        self.task = map.cloned().map(|map| Task::start("Plotting every record".into(), move || plot(map)));
        self.subject = subject;
        None
    }
}

impl Drop for Refining {
    fn drop(&mut self) {
        self.stop.set();
    }
}
