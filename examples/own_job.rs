//! A job of your own on a cluster. Its tasks do next to nothing, so it also shows how many a submitter can keep up with.
//!
//! ```sh
//! cargo run --release --example own_job -- nats://localhost &      # a worker
//! cargo run --release --example own_job -- nats://localhost 50000
//! ```

use std::time::Instant;

use serde::{Deserialize, Serialize};
use terrella::Result;
use terrella::job::{Cluster, Job, Output, Plan, Planned, Recipe, Runner, Stage, Worker, Workshop};

#[derive(Serialize, Deserialize)]
struct Squares {
    count: u32,
}

impl Job for Squares {
    type Task = u32;
    type Receipt = u64;
    const STAGES: &[Stage] = &[Stage::new("square", "numbers")];

    fn plan(&self, plan: &mut dyn Plan<u32>) -> Result<()> {
        (1..=self.count).try_for_each(|number| plan.add(Planned::new(0, number)).map(drop))
    }

    fn run(&self, &number: &u32, _: &[&[u8]]) -> Result<Output<u64>> {
        Ok(Output::receipt(u64::from(number).pow(2)))
    }

    fn describe(&self, number: &u32) -> String {
        format!("squaring {number}")
    }
}

impl Recipe for Squares {
    const KIND: &str = "squares";

    fn paths(&self) -> Vec<std::path::PathBuf> {
        Vec::new()
    }

    fn rebuild(self, workshop: Workshop) -> Result<()> {
        workshop.serve(&self)
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let queue = arguments.next().ok_or("give a queue, and to submit a job, a number")?;
    let Some(count) = arguments.next() else {
        return Ok(Worker::new(terrella::job_kinds().with::<Squares>()).serve(&queue, |line| eprintln!("{line}"))?);
    };
    let (job, start, mut sum) = (Squares { count: count.parse()? }, Instant::now(), 0);
    let runner = Runner { cluster: Some(Cluster { queue, shuffle: None }), ..Runner::default() };
    runner.complete(&job, &job, |_progress| {}, |square| sum += u128::from(square))?;
    println!("{sum}, at {:.0} tasks a second", f64::from(job.count) / start.elapsed().as_secs_f64());
    Ok(())
}
