//! Jobs that are killed, stopped, starved of room or changed, as `terrella tiles` meets them.
#![cfg(unix)]

use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::*;
use crate::tiles::{files_in, tiles_in, waves, write_raster};

/// Imagery and lines, so that every stage has work.
const JOB: &str = "tiles image.png builtin:land --zoom 0-6 --bbox=-50,-50,60,50";
const SMALL_JOB: &str = "tiles image.png --zoom 0-2";

fn with_image() -> Folder {
    let folder = Folder::new();
    write_raster(&folder, "image", &waves(400), [0.2, 0.03, 0.03, -0.2], [-40.0, 35.0]);
    folder
}

/// Starts a run, and returns once it has changed its ledger's log `changes` times, or has ended.
fn started(folder: &Folder, arguments: &str, output: &str, changes: u32) -> Child {
    let log = folder.path(&format!("{output}.ledger-wal"));
    let stamp = || log.metadata().ok().map(|log| (log.len(), log.modified().unwrap()));
    let (mut last, mut seen, start) = (stamp(), 0, Instant::now());
    let mut run = folder.command(&format!("{arguments} -o {output}")).stderr(Stdio::piped()).spawn().unwrap();
    while seen < changes && run.try_wait().unwrap().is_none() {
        assert!(start.elapsed() < Duration::from_secs(300), "the run hangs");
        std::thread::sleep(Duration::from_micros(500));
        seen += u32::from(std::mem::replace(&mut last, stamp()) != last);
    }
    run
}

#[test]
fn twenty_kills_change_no_byte() {
    let (folder, mut random) = (with_image(), fastrand::Rng::with_seed(7));
    for (unbroken, output) in [("unbroken", "out"), ("unbroken.pmtiles", "out.pmtiles")] {
        let start = Instant::now();
        folder.ok(&format!("{JOB} -o {unbroken}"));
        let whole_time = start.elapsed();
        let is_unbroken = || match output {
            "out" => files_in(&folder.path(output)) == files_in(&folder.path(unbroken)),
            _ => folder.read(output) == folder.read(unbroken),
        };
        let mut kills = 0;
        while kills < 20 {
            let mut run = started(&folder, JOB, output, random.u32(1..10));
            std::thread::sleep(whole_time.mul_f64(0.3 * random.f64().powi(2)));
            run.kill().unwrap();
            let ended = run.wait_with_output().unwrap();
            if ended.status.code().is_none() {
                kills += 1;
                continue;
            }
            // It got to the end, so the job starts over.
            assert!(ended.status.success() && is_unbroken(), "{}", String::from_utf8_lossy(&ended.stderr));
            std::fs::remove_dir_all(folder.path(output))
                .or_else(|_| std::fs::remove_file(folder.path(output)))
                .unwrap();
        }
        folder.ok(&format!("{JOB} -o {output}"));
        assert!(is_unbroken(), "{output}");
    }
    let left: Vec<_> = folder.names().into_iter().filter(|name| name.starts_with("out")).collect();
    assert_eq!(left, ["out", "out.ledger", "out.pmtiles", "out.pmtiles.html", "out.pmtiles.ledger"]);
}

#[test]
fn ctrl_c_stops_cleanly_and_the_same_command_does_only_the_rest() {
    let folder = with_image();
    folder.ok(&format!("{JOB} -o unbroken"));
    let run = started(&folder, &format!("{JOB} --workers 1"), "out", 1);
    while tiles_in(&folder.path("out")).len() < 2 {
        std::thread::sleep(Duration::from_millis(1));
    }
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", run.id())]).status().unwrap().success());
    let stopped = run.wait_with_output().unwrap();
    assert_eq!(
        (stopped.status.code(), &stopped.stderr[..]),
        (Some(1), &b"error: stopped; the same command will resume\n"[..])
    );

    let path_of = |[zoom, x, y]: [u32; 3]| folder.path(&format!("out/{zoom}/{x}/{y}.png"));
    let times = || {
        Vec::from_iter(
            tiles_in(&folder.path("out"))
                .into_keys()
                .map(|tile| (tile, path_of(tile).metadata().unwrap().modified().unwrap())),
        )
    };
    let before = times();
    folder.fails(&format!("{JOB} --stroke red -o out"), 1, &["`stroke` was not set and is now \"#ff0000\"", "--force"]);
    folder.ok(&format!("{JOB} -o out"));
    let after = times();
    assert!(before.len() < after.len() && before.iter().all(|tile| after.contains(tile)));
    assert!(files_in(&folder.path("out")) == files_in(&folder.path("unbroken")));
}

#[test]
fn a_full_disk_is_a_clear_error_that_can_be_resumed() {
    let folder = with_image();
    for (output, unbroken) in [("out", "unbroken"), ("out.mbtiles", "unbroken.mbtiles")] {
        folder.ok(&format!("{JOB} -o {unbroken}"));
        // A limit on the size of files stands in for the disk, and first for one with no room even for the plan.
        for blocks in [20, 1500] {
            let limited = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" {JOB} -o {output}");
            let mut run = Command::new("sh");
            run.args(["-c", &limited, BINARY]).env("MESA_SHADER_CACHE_DISABLE", "true").current_dir(folder.path(""));
            let run = run.output().unwrap();
            let message = String::from_utf8_lossy(&run.stderr);
            assert!(
                run.status.code() == Some(1) && message.contains("no room") && message.contains("resume"),
                "{message}"
            );
        }
        folder.ok(&format!("{JOB} -o {output}"));
    }
    assert!(files_in(&folder.path("out")) == files_in(&folder.path("unbroken")));
    assert!(folder.read("out.mbtiles") == folder.read("unbroken.mbtiles"));
}

#[test]
fn tasks_that_fail_are_listed_and_the_rest_are_done() {
    let folder = with_image();
    write_raster(&folder, "torn", &waves(400), [0.01, 0.0, 0.0, -0.01], [150.0, -30.0]);
    let whole = folder.read("torn.png");
    folder.write("torn.png", &whole[..whole.len() / 2]);
    let run = folder.run("tiles image.png torn.png --zoom 0-5 --json -o out");
    let message = String::from_utf8_lossy(&run.stderr);
    assert!(run.status.code() == Some(1) && message.contains("draw 5/24/16 to 5/31/23: torn.png"), "{message}");
    let summary: Value = serde_json::from_str(String::from_utf8_lossy(&run.stdout).lines().last().unwrap()).unwrap();
    let tiles = tiles_in(&folder.path("out"));
    assert_eq!(
        (&summary["status"], &summary["failed"], &summary["tiles"]),
        (&"failed".into(), &1.into(), &tiles.len().into())
    );
    assert!(
        tiles.contains_key(&[1, 0, 0]) && !tiles.contains_key(&[0, 0, 0]) && !folder.path("out/tiles.json").exists()
    );
}

#[test]
fn a_finished_job_is_left_alone_until_something_changes() {
    let folder = with_image();
    for output in ["out", "out.pmtiles"] {
        let run = |options: &str| folder.ok(&format!("{SMALL_JOB} {options} --json -o {output}"));
        let written = || {
            folder.path(if output == "out" { "out/0/0/0.png" } else { output }).metadata().unwrap().modified().unwrap()
        };
        let (summary, time) = (run(""), written());
        assert!(summary.ends_with(&run("--workers 1")) && written() == time);
        folder.fails(
            &format!("{SMALL_JOB} --zoom 0-1 -o {output}"),
            1,
            &["`zoom` was \"0-2\" and is now \"0-1\"", "--force"],
        );
        folder.write("image.pgw", "0.2 0 0 -0.2 -40 35");
        folder.fails(&format!("{SMALL_JOB} -o {output}"), 1, &["image.pgw has changed", "--force"]);
        run("--force");
        assert!(written() != time);
    }
    std::fs::remove_file(folder.path("out/0/0/0.png")).unwrap();
    folder.ok(&format!("{SMALL_JOB} --force -o out"));
    std::fs::remove_file(folder.path("out/0/0/0.png")).unwrap();
    folder.fails(&format!("{SMALL_JOB} -o out"), 1, &["changed since", "--force"]);
    std::fs::remove_dir_all(folder.path("out")).unwrap();
    folder.ok(&format!("{SMALL_JOB} -o out/"));
    assert!(folder.path("out/0/0/0.png").exists());
}

#[test]
fn what_is_not_the_jobs_needs_force_and_even_that_removes_only_tiles() {
    let folder = with_image();
    let kept = ["out/notes.txt", "out/2024/1/1.jpg", "out/3/8/1.png", "out/1/0/cover.png"];
    kept.iter()
        .chain(&["out/7/1/1.jpg", "old.mbtiles", "page.pmtiles.html"])
        .for_each(|name| folder.write(name, "mine"));
    for output in ["out", "old.mbtiles", "page.pmtiles"] {
        folder.fails(&format!("{SMALL_JOB} -o {output}"), 1, &[output, "--force"]);
        folder.ok(&format!("{SMALL_JOB} --force -o {output}"));
    }
    assert!(kept.iter().all(|name| folder.read(name) == b"mine") && !folder.path("out/7").exists());
    folder.fails("tiles old.mbtiles --force -o old.mbtiles", 2, &["is an input"]);
    folder.write("out/0/0/0.pgw", "1 0 0 -0.5 -100 60");
    folder.fails("tiles out/0/0/0.png --force -o out", 2, &["is an input"]);
}

/// The fixture was stopped part way through, and its tiles are not kept with it.
#[test]
fn a_ledger_of_version_1_resumes_and_makes_lost_tiles_again() {
    const STORED_JOB: &str = "tiles builtin:earth builtin:cities --zoom 1-5 --bbox=-50,-10,10,10";
    let folder = Folder::new();
    folder.write("out.ledger", include_bytes!("../fixtures/tiles/version-1.ledger"));
    folder.write("out/.partial/0", "half a tile");
    folder.fails(&format!("{STORED_JOB} --zoom 3 -o out"), 1, &["`zoom` was \"1-5\""]);
    folder.ok(&format!("{STORED_JOB} -o out"));
    folder.ok(&format!("{STORED_JOB} -o fresh"));
    let [resumed, fresh] = ["out", "fresh"].map(|name| Vec::from_iter(files_in(&folder.path(name)).into_keys()));
    assert_eq!(resumed, fresh);
}
