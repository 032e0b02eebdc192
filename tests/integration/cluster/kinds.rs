//! Every kind of job gives on three workers what it gives here.

use std::collections::BTreeMap;

use super::servers::program;
use super::*;
use crate::tiles::{files_in, waves, write_raster};

const TILES: &[&str] = &[
    "tiles IN/image.png IN/0.csv --zoom 0-4 -o OUT/tiles",
    "tiles IN/image.png --zoom 3-4 --format jpg -o OUT/tiles.pmtiles",
];
const REDUCE: &[&str] = &[
    "reduce --source IN/town.mbtiles --measure length --group-by type -o OUT/lengths.geojson",
    "reduce --source IN/town.mbtiles --exec MAP --results none",
];
const COUNT: &[&str] = &[
    "count IN/0.csv IN/1.csv IN/2.csv --zoom 0-9 -o OUT/counts.csv",
    "count IN/0.csv IN/1.csv IN/2.csv --zoom 0-2 -o OUT/cells",
    "count IN/0.csv IN/1.csv IN/2.csv --zoom 3",
];
const TREND: &[&str] = &["trend IN/stack.tif -o OUT/trend.tif"];
const PLOTS: &[&str] = &[
    "render IN/0.csv IN/1.csv IN/2.csv --plot density --bare --size 200 -o OUT/density.png",
    "tiles IN/0.csv IN/1.csv IN/2.csv --plot mean --value size --zoom 0-2 -o OUT/means",
];
const PACK: &[&str] = &[
    "pack IN/0.csv IN/1.csv IN/2.csv --merge-by size -o OUT/points.terrella",
    "tiles OUT/points.terrella --zoom 1 -o OUT/packed",
];
const ALL: [&[&str]; 6] = [TILES, PLOTS, PACK, REDUCE, COUNT, TREND];

/// What some jobs print, and the files that they write.
type Results = (String, BTreeMap<String, Vec<u8>>);

/// With the same inputs in its folder `in` and in its bucket.
fn stocked() -> Site {
    let (site, mut random) = (Site::new(), fastrand::Rng::with_seed(11));
    write_raster(&site.folder, "image", &waves(100), [0.3, 0.0, 0.0, -0.3], [-15.0, 15.0]);
    let mut inputs = files_in(&site.folder.path(""));
    inputs.insert("stack.tif".into(), include_bytes!("../../fixtures/raster/stack.tif").into());
    for index in 0..3 {
        let row = |_| format!("{:.4},{:.4},{}\n", 30.0 * random.f64() - 15.0, 20.0 * random.f64(), random.u8(..));
        inputs.insert(format!("{index}.csv"), format!("lon,lat,size\n{}", String::from_iter((0..300).map(row))).into());
    }
    for (name, bytes) in inputs {
        site.folder.write(&format!("in/{name}"), &bytes);
        site.bucket.put(&format!("in/{name}"), bytes);
    }
    ["local", "shared"].iter().for_each(|name| std::fs::create_dir(site.folder.path(name)).unwrap());
    site
}

/// A script that runs jobs one after another.
fn script(jobs: &[&str], inputs: &str, outputs: &str, options: &str) -> String {
    let line = |job: &&str| format!("terrella {} {options}\n", job.replace("IN/", inputs).replace("OUT/", outputs));
    jobs.iter().map(line).collect()
}

impl Site {
    fn printed(&self, script: &str) -> String {
        let mut run = Process::start(&mut self.shell(script));
        let printed = run.ends_with(0);
        assert_eq!(run.log("errors"), "", "{script}");
        printed
    }

    fn results_in(&self, folder: &str, printed: String) -> Results {
        let mut files = files_in(&self.folder.path(folder));
        files.retain(|name, _| !name.ends_with(".ledger"));
        (printed.replace(&format!("{folder}/"), "OUT/"), files)
    }

    /// Names in text are as they would be on the disk.
    fn results_in_bucket(&self, printed: &str) -> Results {
        let (bucket, mut files) = (self.bucket.url(), self.bucket.files_in("out"));
        for (_, bytes) in files.iter_mut().filter(|(name, _)| name.ends_with(".rejects.csv")) {
            *bytes = String::from_utf8_lossy(bytes).replace(&format!("{bucket}/in/"), "in/").into();
        }
        (printed.replace(&format!("{bucket}/out/"), "OUT/"), files)
    }

    fn local_results(&self, jobs: &[&str]) -> Results {
        let results = self.results_in("local", self.printed(&script(jobs, "in/", "local/", "")));
        assert!(results.1.len() >= jobs.iter().filter(|job| job.contains("OUT/")).count());
        results
    }
}

fn assert_same(found: &Results, expected: &Results) {
    assert_eq!(found.0, expected.0);
    assert_eq!(Vec::from_iter(found.1.keys()), Vec::from_iter(expected.1.keys()));
    expected.1.iter().for_each(|(name, bytes)| assert!(found.1[name] == *bytes, "{name} differs"));
}

/// On a shared disk, and then with the inputs, the shuffle and the outputs all in a bucket.
fn assert_same_on_three_workers(jobs: &[&str]) {
    let site = stocked();
    let (expected, workers) = (site.local_results(jobs), ["first", "second", "third"].map(|who| site.worker(who)));
    let (queue, bucket) = (format!("--queue {}", site.nats.url()), site.bucket.url());
    assert_same(&site.results_in("shared", site.printed(&script(jobs, "in/", "shared/", &queue))), &expected);

    std::fs::remove_dir_all(site.folder.path("in")).unwrap();
    let printed = site.printed(&script(jobs, &format!("{bucket}/in/"), &format!("{bucket}/out/"), &queue));
    assert_same(&site.results_in_bucket(&printed), &expected);
    assert!(workers.iter().all(|worker| worker.log("errors").is_empty()));
    site.assert_tidy();
}

#[test]
fn tiles() {
    assert_same_on_three_workers(TILES);
}

#[test]
fn plots() {
    assert_same_on_three_workers(PLOTS);
}

#[test]
fn pack() {
    assert_same_on_three_workers(PACK);
}

#[test]
fn reduce() {
    assert_same_on_three_workers(REDUCE);
}

#[test]
fn count() {
    assert_same_on_three_workers(COUNT);
}

#[test]
fn trend() {
    assert_same_on_three_workers(TREND);
}

#[test]
#[ignore = "it needs Spark: `make test-spark` runs it"]
fn all_on_three_spark_executors() {
    let (site, jobs) = (stocked(), ALL.concat());
    let (expected, bucket) = (site.local_results(&jobs), site.bucket.url());
    std::fs::remove_dir_all(site.folder.path("in")).unwrap();
    // Lines say which job they are of, so one session of Spark serves them all.
    let script = script(
        &jobs,
        &format!("{bucket}/in/"),
        &format!("{bucket}/out/"),
        &format!("--queue - --shuffle {bucket}/shuffle"),
    );
    site.folder.write("jobs.sh", script.replace("MAP", &format!("'{MAP_COMMAND}'")));
    let task = format!("terrella task --workers 1 --allow-command '{MAP_COMMAND}'");
    site.folder.write("task.sh", format!("cd '{}' && exec {task}", site.folder.path("").display()));

    let mut spark = site.shell(
        r#"PATH=$SPARK:$PATH; [ ! -d "$SPARK/../lib/jvm" ] || export JAVA_HOME=$SPARK/../lib/jvm
        export SPARK_HOME=$(find_spark_home.py) SPARK_WORKER_DIR=$PWD/work TERRELLA_TASK="sh $PWD/task.sh"
        spark-submit --master 'local-cluster[3,1,1024]' --conf spark.ui.enabled=false "$DRIVER" sh -e jobs.sh"#,
    );
    spark.env("SPARK", program("spark", "spark-submit").with_file_name("").join("."));
    spark.env("DRIVER", concat!(env!("CARGO_MANIFEST_DIR"), "/examples/cluster/spark.py"));
    let run = spark.envs([("SPARK_LOCAL_IP", "127.0.0.1"), ("SPARK_LOCAL_HOSTNAME", "localhost")]).output().unwrap();
    let [printed, log] = [run.stdout, run.stderr].map(|text| String::from_utf8(text).unwrap());
    assert!(run.status.success(), "{log}");
    assert_same(&site.results_in_bucket(&printed), &expected);
    assert!((0..3).all(|executor| log.contains(&format!("(executor {executor}) ("))), "{log}");
}
