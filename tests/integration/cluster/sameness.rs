//! What could make a cluster's result differ from a local run's.

use std::time::SystemTime;

use super::failures::{JOB, assert_whole};
use super::*;

#[test]
fn a_worker_with_another_copy_of_a_commands_script_refuses() {
    let site = Site::new();
    site.folder.write("far/map.sh", MAP_FUNCTION.replace("%%,*", "##*,"));
    let mut far = site.command("worker --queue QUEUE --allow-command MAP");
    let _far = Process::start(far.current_dir(site.folder.path("far")));
    site.start(&format!("{JOB} --queue QUEUE")).fails(1, &["map.sh", "not the same as the submitter's"]);
}

#[test]
fn a_worker_whose_copy_of_an_input_may_differ_in_the_middle_refuses() {
    let site = Site::new();
    let points = |middle: &str| format!("lon,lat\n{0}{middle}\n{0}", "1.00000,2.00000\n".repeat(10_000));
    site.folder.write("points.csv", points("1,2"));
    File::open(site.folder.path("points.csv")).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    let mut job = site.start("count points.csv --zoom 5 --queue QUEUE");
    site.await_count("queued", 1);
    site.folder.write("points.csv", points("9,9"));
    let _worker = site.worker("far");
    job.fails(1, &["points.csv", "another time"]);
}

#[test]
fn a_late_write_on_a_worker_fails_the_job_and_leaves_nothing_to_resume() {
    let site = Site::new();
    let script = "done(null, 1); if (tile + '' === '2051,1027,12') setTimeout(() => write('late'), 100);";
    site.folder.write("late.js", format!("module.exports = (_, tile, write, done) => {{ {script} }}"));
    let mut worker = site.command("worker --queue QUEUE --workers 1 --allow-command");
    let _worker = Process::start(worker.arg(format!("node {}", site.folder.path("late.js").display())));
    site.start("reduce --source town.mbtiles --map late.js -o out --queue QUEUE").fails(1, &["call done() last"]);
    assert!(!site.folder.names().iter().any(|name| name.contains("out")));
}

#[test]
fn empty_and_unfinished_lines_come_through_a_pipe_of_tasks() {
    let site = Site::new();
    let answer = r#"{"write": "\n \nterrella-task 1\nterrella-text 2\nend", "result": 1}"#;
    site.folder.write("map.sh", format!("while read -r _; do printf '%s\\n' '{answer}'; done"));
    let (expected, batches) = (site.ok(JOB), concat!(env!("CARGO_MANIFEST_DIR"), "/examples/cluster/batches"));
    assert_eq!(expected.matches("end\n \nterrella-task").count(), 15);
    let task = "terrella task --allow-command";
    for runner in [format!("{task} MAP"), format!(r#"'{batches}' sh -c '{task} "$0" < "$TASKS"' MAP"#)] {
        let mut piped = Process::start(&mut site.shell(&format!("terrella {JOB} --queue - | {runner}")));
        assert_eq!(piped.ends_with(0), expected);
    }
}

#[test]
fn restart_discards_what_a_cluster_did_for_standard_output() {
    let (site, command) = (Site::new(), format!("{JOB} --queue QUEUE --tries 1"));
    site.folder.write("fail-2051,1027,12", "");
    let _worker = site.worker("only");
    site.start(&command).fails(1, &["a bad tile"]);
    site.remove("fail-2051,1027,12");
    assert_whole(&site.ok(&format!("{command} --restart")));
    assert_eq!(site.seen("only").len(), 32);
    site.assert_tidy();
}

#[test]
fn the_parts_of_a_count_whose_input_has_changed_leave_the_shuffle() {
    let (site, command) = (Site::new(), "count points.csv -o out.csv --queue QUEUE --shuffle");
    site.folder.write("points.csv", "lon,lat\n1,2\n");
    site.start(&format!("{command} gs://bucket/x")).fails(2, &["--shuffle", "s3://"]);
    let (counter, job) = (site.start("worker --queue QUEUE --stage count"), site.start(&format!("{command} shuffle")));
    site.await_count("done", 1);
    drop((counter, job));
    site.folder.write("points.csv", "lon,lat\n1,2\n3,4\n");
    let (idle, _worker) = (site.start("worker --queue QUEUE --stage mrege"), site.worker("all"));
    eventually("a mistyped stage is noted", || idle.log("errors").find("only count, merge"));
    site.ok(&format!("{command} shuffle"));
    assert_eq!(site.folder.read("out.csv"), b"count\n2\n");
    site.assert_tidy();
}
