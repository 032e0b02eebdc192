use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::time::Duration;

use super::queue::{Lease, Next, Queue};
use super::*;
use crate::Error;

const STAGES: &[Stage] =
    &[Stage { is_fleeting: true, ..Stage::new("first", "") }, Stage::new("second", ""), Stage::new("third", "")];

/// Called with a task's number and those of all tries so far.
type Hook = Box<dyn Fn(usize, &[usize]) -> Result<()> + Sync>;

/// Each task's value is its number, mixed with the values of those that it needs.
#[derive(Default)]
struct Graph {
    /// The stage, the priority and the needs of each.
    tasks: Vec<(usize, i32, Vec<usize>)>,
    hook: Option<Hook>,
    tried: Mutex<Vec<usize>>,
    lost: Vec<usize>,
}

fn mixed(task: usize, needed: impl Iterator<Item = u64>) -> u64 {
    needed.fold(task as u64, |value, other| value.wrapping_mul(31).wrapping_add(other))
}

impl Job for Graph {
    type Task = usize;
    type Receipt = u64;
    const STAGES: &[Stage] = STAGES;

    fn plan(&self, plan: &mut dyn Plan<usize>) -> Result<()> {
        let mut ids: Vec<TaskId> = Vec::new();
        for (task, (stage, priority, needs)) in self.tasks.iter().enumerate() {
            let needs = needs.iter().map(|&need| ids[need].parcel(1)).collect();
            ids.push(plan.add(Planned { priority: *priority, needs, ..Planned::new(*stage, task) })?);
        }
        Ok(())
    }

    fn run(&self, &task: &usize, parcels: &[&[u8]]) -> Result<Output<u64>> {
        let tried = {
            let mut tried = self.tried.lock().unwrap();
            tried.push(task);
            tried.clone()
        };
        self.hook.as_ref().map_or(Ok(()), |hook| hook(task, &tried))?;
        let value = mixed(task, parcels.iter().map(|&parcel| u64::from_le_bytes(parcel.try_into().unwrap())));
        Ok(Output { parcels: vec![Vec::new(), value.to_le_bytes().into()], receipt: Some(value) })
    }

    fn describe(&self, task: &usize) -> String {
        format!("task {task}")
    }

    fn is_intact(&self, task: &usize, _: &u64) -> Result<bool> {
        Ok(!self.lost.contains(task))
    }
}

impl Graph {
    fn of(tasks: &[(usize, i32, &[usize])]) -> Self {
        let tasks = tasks.iter().map(|&(stage, priority, needs)| (stage, priority, needs.to_vec())).collect();
        Self { tasks, ..Self::default() }
    }

    fn with(self, hook: impl Fn(usize, &[usize]) -> Result<()> + Sync + 'static) -> Self {
        Self { hook: Some(Box::new(hook)), tried: Mutex::default(), ..self }
    }

    fn begun(&self) -> (tempfile::TempDir, Ledger) {
        let folder = tempfile::tempdir().unwrap();
        let mut ledger = Ledger::open(folder.path().join("ledger")).unwrap();
        ledger.begin(self, &Identity::default(), &(), &Stop::default()).unwrap();
        (folder, ledger)
    }

    fn tried(&self) -> Vec<usize> {
        std::mem::take(&mut self.tried.lock().unwrap())
    }

    fn assert_done_in(&self, ledger: &Ledger) {
        let (mut expected, mut found) = (Vec::<u64>::new(), Vec::<u64>::new());
        for (task, (.., needs)) in self.tasks.iter().enumerate() {
            expected.push(mixed(task, needs.iter().map(|&need| expected[need])));
        }
        ledger.receipts(|value| found.push(value)).unwrap();
        assert_eq!(found, expected);
    }
}

fn runner(workers: usize) -> Runner {
    Runner { workers: NonZeroUsize::new(workers).unwrap(), pause: Duration::ZERO, ..Runner::default() }
}

fn lease_at(queue: &mut Queue, seconds: u64) -> Option<Lease> {
    if let Next::Take(lease, ..) = queue.next(&[2, 1, 0], Duration::from_secs(seconds)).unwrap() {
        Some(lease)
    } else {
        None
    }
}

#[test]
fn later_stages_go_first_and_then_higher_priorities() {
    let graph = Graph::of(&[(0, 0, &[]), (0, 0, &[]), (0, 5, &[]), (1, 0, &[2, 0]), (2, 0, &[3]), (1, 0, &[1])]);
    let (_folder, mut ledger) = graph.begun();
    let mut last = Vec::new();
    assert_eq!(runner(1).run(&graph, &mut ledger, |progress| last = progress.to_vec()).unwrap(), Ending::Done);
    assert_eq!(graph.tried(), [2, 0, 3, 4, 1, 5]);
    assert_eq!(Vec::from_iter(last.iter().map(|stage| (stage.done, stage.total))), [(3, 3), (2, 2), (1, 1)]);
    graph.assert_done_in(&ledger);
}

#[test]
fn a_task_comes_round_again_when_its_lease_is_not_renewed() {
    let (graph, runner) = (Graph::of(&[(1, 0, &[])]), runner(1));
    let (_folder, mut ledger) = graph.begun();
    let mut queue = Queue::new(&mut ledger, &runner, STAGES).unwrap();
    let first = lease_at(&mut queue, 0).unwrap();
    queue.renew(first, Duration::from_secs(20)).unwrap();
    assert_eq!(lease_at(&mut queue, 49), None);
    let second = lease_at(&mut queue, 50).unwrap();
    // The first worker was only frozen. It can no longer shorten the lease, but its result is as good as any.
    queue.fail(first, "late", Duration::from_secs(50)).unwrap();
    assert_eq!(lease_at(&mut queue, 79), None);
    queue.complete(first, Vec::new(), Some("1".into())).unwrap();
    queue.complete(second, Vec::new(), Some("2".into())).unwrap();
    assert_eq!(queue.counts[1].done, 1);
    ledger.receipts(|receipt: u8| assert_eq!(receipt, 1)).unwrap();
}

#[test]
fn pauses_double_and_a_task_that_kills_its_workers_is_set_aside() {
    let (graph, runner) = (Graph::of(&[(0, 0, &[])]), Runner { pause: Duration::from_secs(2), ..runner(1) });
    let (_folder, mut ledger) = graph.begun();
    let mut queue = Queue::new(&mut ledger, &runner, STAGES).unwrap();
    for (now, next) in [(0, 2), (2, 6)] {
        let lease = lease_at(&mut queue, now).unwrap();
        queue.fail(lease, "busy", Duration::from_secs(now)).unwrap();
        assert_eq!(lease_at(&mut queue, next - 1), None);
    }
    lease_at(&mut queue, 6).unwrap();
    assert!(matches!(queue.next(&[0], Duration::from_secs(36)).unwrap(), Next::End));
    let error = Ending::of(&graph, &ledger, false).unwrap().into_result().unwrap_err();
    assert!(error.to_string().contains("task 0: its worker stopped answering"), "{error}");
}

#[test]
fn a_task_that_outlasts_its_lease_runs_once() {
    let lease = Duration::from_millis(1500);
    let graph = Graph::of(&[(0, 0, &[])]).with(move |_, _| {
        std::thread::sleep(lease + lease / 4);
        Ok(())
    });
    let (_folder, mut ledger) = graph.begun();
    assert_eq!(Runner { lease, ..runner(2) }.run(&graph, &mut ledger, |_| {}).unwrap(), Ending::Done);
    assert_eq!(graph.tried(), [0]);
}

#[test]
fn failures_are_retried_or_set_aside_while_the_rest_go_on() {
    let graph = Graph::of(&[(1, 0, &[]), (1, 0, &[]), (1, 0, &[]), (2, 0, &[0]), (2, 0, &[0, 1]), (2, 0, &[2])]);
    let graph = graph.with(|task, tried| match (task, tried.iter().filter(|&&other| other == task).count()) {
        (0, ..3) | (1, _) => Err(Error::file("input", "it is busy")),
        (2, _) => panic!("a bug"),
        _ => Ok(()),
    });
    let (_folder, mut ledger) = graph.begun();
    let failure = |task: &str, error: &str| Failure { task: task.into(), error: error.into() };
    let failures = vec![failure("task 1", "input: it is busy"), failure("task 2", "it panicked: a bug")];
    assert_eq!(runner(1).run(&graph, &mut ledger, |_| {}).unwrap(), Ending::Failed { failed: 2, blocked: 2, failures });
    assert_eq!(graph.tried(), [0, 0, 0, 3, 1, 1, 1, 2, 2, 2]);

    let mended = graph.with(|_, _| Ok(()));
    assert_eq!(runner(1).run(&mended, &mut ledger, |_| {}).unwrap(), Ending::Done);
    assert_eq!(mended.tried(), [1, 4, 2, 5]);
    mended.assert_done_in(&ledger);
}

#[test]
fn a_fault_of_the_machine_ends_the_run_at_once() {
    let graph = Graph::of(&[(0, 0, &[]), (0, 0, &[])]).with(|_, _| Err(Error::System("no room".into())));
    let (_folder, mut ledger) = graph.begun();
    assert_eq!(runner(1).run(&graph, &mut ledger, |_| {}).unwrap_err().to_string(), "no room");
    assert_eq!(graph.tried(), [0]);
}

#[test]
fn what_has_been_lost_is_made_again_and_nothing_else() {
    let mut graph = Graph::of(&[(0, 0, &[]), (0, 0, &[]), (1, 0, &[0]), (2, 0, &[2]), (2, 0, &[0, 1])]);
    let (_folder, mut ledger) = graph.begun();
    assert_eq!(runner(1).run(&graph, &mut ledger, |_| {}).unwrap(), Ending::Done);
    graph.tried();
    graph.lost = vec![3];
    assert_eq!(runner(1).run(&graph, &mut ledger, |_| {}).unwrap(), Ending::Done);
    assert_eq!(graph.tried(), [0, 2, 3]);
    graph.assert_done_in(&ledger);
}

#[test]
fn random_graphs_come_out_right_however_often_they_are_stopped() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..6 {
        let mut task = |index: usize| {
            let needs = Vec::from_iter((0..random.usize(..4).min(index)).map(|_| random.usize(..index)));
            (random.usize(..3), random.i32(-2..2), needs)
        };
        let mut graph = Graph { tasks: (0..60).map(&mut task).collect(), ..Graph::default() };
        let (folder, mut ledger) = graph.begun();
        for allowed in (1..).step_by(5) {
            let runner = runner(random.usize(1..5));
            let stop = runner.stop.clone();
            graph = graph.with(move |_, tried| {
                (tried.len() >= allowed).then(|| stop.set());
                Ok(())
            });
            let ending = runner.run(&graph, &mut ledger, |_| {}).unwrap();
            drop(ledger);
            ledger = Ledger::open(folder.path().join("ledger")).unwrap();
            if ending != Ending::Stopped {
                break;
            }
        }
        graph.assert_done_in(&ledger);
    }
}

#[test]
fn a_ledger_in_use_of_a_later_version_or_of_another_kind_is_refused() {
    let (folder, ledger) = Graph::default().begun();
    let refusal = |name: &str| Ledger::open(folder.path().join(name)).err().unwrap().to_string();
    assert!(refusal("ledger").contains("another run is using it"));
    ledger.database.execute_batch("PRAGMA user_version = 2").unwrap();
    drop(ledger);
    assert!(refusal("ledger").contains("version 1, not 2"));

    let other = folder.path().join("other");
    rusqlite::Connection::open(&other).unwrap().execute_batch("CREATE TABLE accounts (name)").unwrap();
    let before = std::fs::read(&other).unwrap();
    assert!(refusal("other").contains("not a ledger") && std::fs::read(&other).unwrap() == before);
    std::fs::write(folder.path().join("text"), "debits and credits").unwrap();
    assert!(refusal("text").contains("move it away"));
}

#[test]
fn an_identity_says_what_changed() {
    let identity = |options: serde_json::Value| {
        let mut identity = Identity::default();
        identity.add_options(&options);
        identity
    };
    let first = identity(serde_json::json!({ "zoom": 3, "layer": [{ "fill": "red" }] }));
    let with_new_options =
        identity(serde_json::json!({ "zoom": 3, "new": null, "layer": [{ "fill": "red", "new": null }] }));
    assert_eq!(with_new_options.changes_since(&first), None);
    let changes = identity(serde_json::json!({ "zoom": 4, "layer": [{ "fill": "red" }] })).changes_since(&first);
    assert_eq!(changes.as_deref(), Some("`zoom` was 3 and is now 4"));
}
