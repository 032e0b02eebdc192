//! Jobs that print their tasks for `terrella task`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::failures::{JOB, assert_whole};
use super::*;
use crate::support::BINARY;

impl Site {
    /// Runs a script in which `terrella` is the program.
    pub(super) fn shell(&self, script: &str) -> Command {
        let programs = std::path::Path::new(BINARY).parent().unwrap().display();
        let mut command = Command::new("bash");
        command.args(["-o", "pipefail", "-ec", &script.replace("MAP", &format!("'{MAP_COMMAND}'"))]);
        self.equip(command.env("PATH", format!("{programs}:{}", std::env::var("PATH").unwrap())));
        command
    }

    /// Starts a job, and kills it once it has printed its first batch.
    fn first_batch(&self, job: &str) -> Vec<String> {
        let mut job = self.command(job).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(job.stdout.take().unwrap()).lines().map(Result::unwrap);
        let batch = lines.by_ref().skip_while(String::is_empty).take_while(|line| !line.is_empty()).collect();
        job.kill().and_then(|()| job.wait()).unwrap();
        batch
    }

    fn task(&self, lines: impl AsRef<[u8]>) -> Process {
        self.folder.write("lines", lines);
        Process::start(self.command("task --allow-command MAP").stdin(File::open(self.folder.path("lines")).unwrap()))
    }
}

#[test]
fn a_pipe_or_a_script_runs_a_job() {
    let site = Site::new();
    let batches = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/cluster/batches");
    let in_thirds =
        r#"for part in 0 1 2; do awk "NR % 3 == $part" "$TASKS" | terrella task --allow-command "$0" & done; wait"#;
    for runner in ["terrella task --allow-command MAP".into(), format!("'{batches}' sh -c '{in_thirds}' MAP")] {
        assert_whole(&Process::start(&mut site.shell(&format!("terrella {JOB} --queue - | {runner}"))).ends_with(0));
    }
    let mut refused = Process::start(&mut site.shell(&format!("terrella {JOB} --queue - | terrella task")));
    refused.fails(1, &["--allow-command", "nothing reads the tasks"]);
    site.folder.write("fail-2048,1024,12", "");
    let failing = format!("terrella {JOB} --queue - | terrella task --allow-command MAP");
    Process::start(&mut site.shell(&failing)).fails(1, &["a bad tile"]);
}

#[test]
fn lines_may_be_run_twice_or_never_or_after_their_submitter_has_died() {
    let (site, job) = (Site::new(), format!("{JOB} --queue - -o out.txt"));
    let batch = site.first_batch(&job);
    assert_eq!(batch.len(), 16);
    // As Hadoop and editors leave them.
    let saved =
        batch[..10].iter().chain(&batch[..3]).enumerate().map(|(offset, line)| format!("{offset}\t{line} \r\n\r\n"));
    assert_eq!(site.task(String::from_iter(["\u{feff}".into()].into_iter().chain(saved))).ends_with(0), "");
    site.task(batch[10].replace(env!("CARGO_PKG_VERSION"), "99.0.0")).fails(1, &["line 1", "from Terrella 99.0.0"]);
    site.task(&batch[10][..batch[10].len() - 9]).fails(1, &["line 1", "damaged"]);

    let rest = site.first_batch(&job);
    assert_eq!(rest.len(), 6);
    site.task(rest.join("\n")).ends_with(0);
    let printed = site.start(&job).ends_with(0);
    assert_whole(&(String::from_utf8(site.folder.read("out.txt")).unwrap() + printed.trim()));
}
