//! Packing as a job: the same bytes however it is run.

use terrella::job::Runner;
use terrella::pack::{Options, Packing};

use super::*;

#[test]
fn a_stopped_job_resumes_to_the_same_bytes() {
    let (folder, all) = (Folder::new(), buildings());
    let names = ["a.geojsonl", "b.geojsonl", "c.geojsonl", "d.geojsonl"];
    names.iter().zip(all.chunks(all.len().div_ceil(4))).for_each(|(name, own)| folder.write(name, lines(own.to_vec())));
    let scene = Scene::of(names.map(|name| folder.path(name))).unwrap();
    let options = Options { merge_by: Some("id".into()), ..Options::default() };
    let packing = Packing::new(&scene, &options, folder.path("towns.terrella")).unwrap();
    let stop_early = || {
        let runner = Runner { workers: 1.try_into().unwrap(), ..Runner::default() };
        let error = packing.run(&runner, |stages| (0..stages[0].done).for_each(|_| runner.stop.set())).unwrap_err();
        assert!(error.to_string().contains("resume") && !folder.path("towns.terrella").exists(), "{error}");
    };
    let done_at_first = || {
        let mut first = None;
        assert_eq!(
            packing.run(&Runner::default(), |stages| _ = first.get_or_insert(stages[0].done)).unwrap().records.packed,
            14_012
        );
        // Neither the division into files nor the threads leave a trace.
        assert!(folder.read("towns.terrella") == PACKED.read("towns.terrella"));
        assert!(!folder.path("towns.terrella.work").exists());
        std::fs::remove_file(folder.path("towns.terrella")).unwrap();
        first.unwrap()
    };
    stop_early();
    assert!(done_at_first() > 0);

    // Work that has been lost meanwhile is done again.
    stop_early();
    folder.write("towns.terrella.work/runs-0", "");
    assert_eq!(done_at_first(), 0);
}
