//! Workers, submitters and servers that die, freeze or refuse. Each tile must be written and summed exactly once.

use super::relay::Relay;
use super::*;
use crate::tiles::{files_in, waves, write_raster};

/// Each of its 16 tiles is a task.
pub const JOB: &str = "reduce --source town.mbtiles --exec MAP --results none";
const LAST_TILE: &str = "2051,1027,12";

/// Checks what [`JOB`] printed, and what it wrote if that is apart.
pub fn assert_whole(printed: &str) {
    let mut lines = Vec::from_iter(printed.lines());
    let report: Value = serde_json::from_str(lines.pop().unwrap()).unwrap();
    let tiles = Vec::from_iter((2048..2052).flat_map(|x| (1024..1028).map(move |y| format!("{x},{y},12"))));
    assert_eq!(lines, tiles);
    assert_eq!((&report["tiles"], &report["sum"]), (&16.into(), &(4 * (2048 + 2049 + 2050 + 2051)).into()));
}

impl Site {
    /// A worker that is in the middle of a task, and stays there until `hold-WHO` is removed.
    fn held_worker(&self, who: &str) -> Process {
        self.folder.write(&format!("hold-{who}"), "");
        let worker = self.worker(who);
        eventually("a task is taken", || self.seen(who).pop());
        worker
    }

    /// Waits until a count of the only job's first stage has a value, and returns the job's name.
    pub(super) fn await_count(&self, count: &str, value: u64) -> String {
        let job = eventually(count, || self.jobs().pop().filter(|job| job["stages"][0][count] == value));
        job["job"].as_str().unwrap().into()
    }
}

#[test]
fn a_killed_workers_task_goes_to_another() {
    let site = Site::new();
    let mut job = site.start(&format!("{JOB} --queue QUEUE --lease 2"));
    let first = site.held_worker("first");
    let _others = ["second", "third"].map(|who| site.worker(who));
    // Its lease is renewed for as long as it lives.
    site.await_count("done", 15);
    std::thread::sleep(Duration::from_secs(3));
    let table = site.ok("status --queue QUEUE");
    let row = table.lines().find(|line| line.contains("map")).unwrap();
    assert_eq!(Vec::from_iter(row.split_whitespace()), ["map", "0", "1", "15", "0", "16", "tiles"]);
    drop(first);
    assert_whole(&job.ends_with(0));
    assert!([site.seen("second"), site.seen("third")].concat().contains(&site.seen("first")[0]));
    site.assert_tidy();
}

#[test]
fn a_frozen_workers_late_result_is_not_counted_again() {
    let site = Site::new();
    let mut job = site.start(&format!("{JOB} --queue QUEUE --lease 2"));
    let (mut frozen, _slow) = (site.held_worker("frozen"), site.held_worker("slow"));
    frozen.signal("STOP");
    let _third = site.worker("third");
    site.await_count("done", 15);
    // It finishes a task that has been counted, while the job still waits for another.
    site.remove("hold-frozen");
    frozen.signal("CONT");
    frozen.signal("TERM");
    frozen.ends_with(0);
    assert!(job.is_running() && site.seen("third").contains(&site.seen("frozen")[0]));
    site.remove("hold-slow");
    assert_whole(&job.ends_with(0));
    site.assert_tidy();
}

#[test]
fn a_killed_submitter_resumes_with_what_was_done_in_its_absence() {
    for output in ["", "-o out.txt"] {
        let (site, command) = (Site::new(), format!("{JOB} --queue QUEUE {output}"));
        let job = site.start(&command);
        // The first tile is held, so that none is collected.
        let _held = site.held_worker("held");
        let _others = ["second", "third"].map(|who| site.worker(who));
        site.await_count("done", 15);
        drop(job);
        site.remove("hold-held");
        site.await_count("running", 0);
        let printed = site.start(&command).ends_with(0);
        assert_whole(&(std::fs::read_to_string(site.folder.path("out.txt")).unwrap_or_default() + &printed));
        assert_eq!(["held", "second", "third"].map(|who| site.seen(who).len()).iter().sum::<usize>(), 16);
        site.assert_tidy();
    }
}

#[test]
fn what_a_killed_submitter_had_printed_is_printed_again() {
    let (site, command) = (Site::new(), format!("{JOB} --queue QUEUE --tries 1"));
    site.folder.write(&format!("fail-{LAST_TILE}"), "");
    let _worker = site.worker("only");
    let mut job = site.start(&command);
    job.fails(1, &["a bad tile"]);
    assert_eq!(job.log("output").lines().count(), 15);
    site.remove(&format!("fail-{LAST_TILE}"));
    assert_whole(&site.ok(&command));
    assert_eq!(site.seen("only").len(), 17);
    site.assert_tidy();
}

#[test]
fn a_job_outlasts_a_restart_of_the_server() {
    let mut site = Site::new();
    let mut job = site.start(&format!("{JOB} --queue QUEUE --lease 2"));
    let _workers = ["first", "second", "third"].map(|who| site.held_worker(who));
    site.nats.kill();
    // These two finish their tasks with nobody to tell.
    ["hold-first", "hold-second"].iter().for_each(|name| site.remove(name));
    std::thread::sleep(Duration::from_secs(1));
    site.nats.resume();
    site.remove("hold-third");
    assert_whole(&job.ends_with(0));
    site.assert_tidy();
}

#[test]
fn an_empty_queue_is_not_taken_for_success() {
    let (site, command) = (Site::new(), format!("{JOB} --queue QUEUE -o out.txt"));
    let mut job = site.start(&command);
    let name = site.await_count("queued", 16);
    site.ok(&format!("status --queue QUEUE --cancel {name}"));
    job.fails(1, &["cancelled, or the server has lost it"]);

    let mut job = site.start(&command);
    site.nats.lose_tickets(&site.await_count("queued", 16), "map");
    let _worker = site.worker("only");
    let printed = job.ends_with(0);
    assert_whole(&(String::from_utf8(site.folder.read("out.txt")).unwrap() + &printed));
}

#[test]
fn a_task_that_always_fails_is_listed_and_the_job_fails() {
    let (site, command) = (Site::new(), format!("{JOB} --queue QUEUE -o out.txt"));
    site.folder.write("fail-2049,1025,12", "");
    let _workers = ["first", "second", "third"].map(|who| site.worker(who));
    site.start(&command).fails(1, &["tasks failed: 1,", "portion 6", "a bad tile"]);
    let seen = || ["first", "second", "third"].map(|who| site.seen(who)).concat();
    assert!(seen().len() == 15 + 3 && !site.folder.path("out.txt").exists());
    let status = site.ok("status --queue QUEUE");
    assert!(status.contains("failed: portion 6") && status.contains("a bad tile"), "{status}");

    site.remove("fail-2049,1025,12");
    let printed = site.start(&command).ends_with(0);
    assert_whole(&(String::from_utf8(site.folder.read("out.txt")).unwrap() + &printed));
    assert_eq!(seen().len(), 15 + 3 + 1);
    site.assert_tidy();
}

/// JetStream then counts it as neither pending nor awaiting an acknowledgement.
#[test]
fn a_task_that_kills_its_workers_runs_out_of_deliveries_and_the_job_fails() {
    let site = Site::new();
    site.folder.write(&format!("kill-{LAST_TILE}"), "");
    let mut workers = ["first", "second", "third"].map(|who| site.worker(who));
    let mut job = site.start(&format!("{JOB} --queue QUEUE --lease 2 --tries 2 -o out.txt"));
    job.fails(1, &["tasks failed: 1,", "portion 16: its worker stopped answering"]);
    assert_eq!(workers.iter_mut().map(Process::is_running).filter(|is_running| *is_running).count(), 1);
    assert!(!site.folder.path("out.txt").exists());
}

#[test]
fn drawing_goes_on_while_s3_fails_and_no_tile_is_lost() {
    const TILES: &str = "tiles image.png --zoom 1-4";
    let mut site = Site::new();
    let relay = Relay::before(&mut site.bucket);
    write_raster(&site.folder, "image", &waves(100), [0.3, 0.0, 0.0, -0.3], [-15.0, 15.0]);
    site.ok(&format!("{TILES} -o local"));
    let _workers = ["first", "second", "third"].map(|who| site.worker(who));
    for (prefix, place) in [("queued", "--queue QUEUE --lease 2"), ("here", "--workers 1")] {
        relay.fail(&["PUT", ".png"]);
        let (before, mut job) = (relay.failures(), site.start(&format!("{TILES} -o BUCKET/{prefix} --json {place}")));
        let progress = eventually("all is drawn", || {
            let last: Value = serde_json::from_str(job.log("output").lines().last()?).ok()?;
            Some(last).filter(|last| [0, 1].iter().all(|&at| last["stages"][at]["done"] == last["stages"][at]["total"]))
        });
        assert!(progress["stages"][2]["done"] == 0 && relay.failures() > before);
        relay.fail(&[]);
        let before = relay.failures();
        eventually("more requests fail", || (relay.failures() > before + 4).then_some(()));
        relay.mend();
        job.ends_with(0);
        assert!(site.bucket.files_in(prefix) == files_in(&site.folder.path("local")));
    }
    site.assert_tidy();
}

#[test]
fn a_job_that_a_cluster_began_can_be_finished_here() {
    const TILES: &str = "tiles image.png --zoom 2-4";
    let site = Site::new();
    write_raster(&site.folder, "image", &waves(100), [0.3, 0.0, 0.0, -0.3], [5.0, 35.0]);
    let _drawer = site.start("worker --queue QUEUE --stage draw");
    let mut job = site.start(&format!("{TILES} -o BUCKET/tiles --queue QUEUE"));
    eventually("tiles wait to be stored", || site.jobs().pop().filter(|job| job["stages"][1]["queued"] == 1));
    job.signal("INT");
    job.fails(1, &["stopped; the same command will resume"]);
    assert_eq!(site.bucket.names("tiles.shuffle").len(), 2);
    site.ok(&format!("{TILES} -o BUCKET/tiles"));
    site.ok(&format!("{TILES} -o local"));
    assert!(site.bucket.files_in("tiles") == files_in(&site.folder.path("local")));
    site.assert_tidy();
}

#[test]
fn a_damaged_parcel_fails_its_task_and_is_made_again() {
    const TILES: &str = "tiles image.png --zoom 2-4";
    let site = Site::new();
    write_raster(&site.folder, "image", &waves(100), [0.3, 0.0, 0.0, -0.3], [5.0, 35.0]);
    let command = format!("{TILES} -o BUCKET/tiles --queue QUEUE --shuffle shuffle --tries 1");
    let (_drawer, mut job) = (site.start("worker --queue QUEUE --stage draw"), site.start(&command));
    eventually("tiles wait to be stored", || site.jobs().pop().filter(|job| job["stages"][1]["queued"] == 1));
    for (name, mut bytes) in
        files_in(&site.folder.path("shuffle")).into_iter().filter(|(name, _)| !name.ends_with("marker"))
    {
        bytes[100] ^= 1;
        site.folder.write(&format!("shuffle/{name}"), bytes);
    }
    let _storer = site.start("worker --queue QUEUE --stage store");
    job.fails(1, &["store 4/8/0 to 4/15/7", "lost or damaged"]);
    site.ok(&command);
    site.ok(&format!("{TILES} -o local"));
    assert!(site.bucket.files_in("tiles") == files_in(&site.folder.path("local")));
}
