//! Jobs on a real NATS server and a real S3 server, both on loopback.
#![cfg(all(unix, feature = "cluster"))]

mod buckets;
mod failures;
mod kinds;
mod lines;
mod logins;
mod rates;
mod relay;
mod sameness;
mod security;
mod servers;

use std::fs::File;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use serde_json::Value;

use self::servers::{Bucket, Nats};
use crate::support::Folder;

/// Answers for each tile with its column, and notes it in `seen-WHO`. Files in its folder make it wait, fail or kill.
const MAP_FUNCTION: &str = r#"
while read -r line; do
  tile=${line#*[}; tile=${tile%%]*}
  echo "$tile" >> "seen-$WHO"
  while [ -e "hold-$WHO" ] && kill -0 $PPID 2> /dev/null; do sleep 0.05; done
  if [ -e "kill-$tile" ]; then kill -KILL $PPID; exit; fi
  if [ -e "fail-$tile" ]; then echo '{"error": "a bad tile"}'; continue; fi
  printf '{"write": "%s\\n", "result": %s}\n' "$tile" "${tile%%,*}"
done"#;
const MAP_COMMAND: &str = ". ./map.sh";

/// Tries until there is an answer.
fn eventually<T>(what: &str, mut answer: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(answer) = answer() {
            return answer;
        }
        assert!(start.elapsed() < Duration::from_secs(120), "it never happens that {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// A process that is killed when it is dropped.
struct Process {
    child: Child,
    logs: Folder,
}

impl Process {
    fn start(command: &mut Command) -> Self {
        let logs = Folder::new();
        let [output, errors] = ["output", "errors"].map(|name| File::create(logs.path(name)).unwrap());
        let child = command.stdout(output).stderr(errors).spawn();
        Self { child: child.unwrap_or_else(|cause| panic!("{command:?}: {cause}; run scripts/set-up test")), logs }
    }

    fn signal(&self, name: &str) {
        assert!(
            Command::new("sh").args(["-c", &format!("kill -{name} {}", self.child.id())]).status().unwrap().success()
        );
    }

    fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    fn log(&self, name: &str) -> String {
        String::from_utf8_lossy(&self.logs.read(name)).into()
    }

    /// Waits for it to exit with a code, and returns what it printed.
    fn ends_with(&mut self, code: i32) -> String {
        let status = eventually("it ends", || self.child.try_wait().unwrap());
        assert_eq!(status.code(), Some(code), "{}", self.log("errors"));
        self.log("output")
    }

    /// Waits for it to fail, and to have said all of some words.
    fn fails(&mut self, code: i32, words: &[&str]) -> String {
        self.ends_with(code);
        let message = self.log("errors");
        assert!(words.iter().all(|word| message.contains(word)), "{message}");
        message
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// A folder with a town's vector tiles and the map function, a queue and a bucket.
struct Site {
    folder: Folder,
    nats: Nats,
    bucket: Bucket,
}

impl Site {
    fn new() -> Self {
        Self::with(Nats::start(""))
    }

    fn with(nats: Nats) -> Self {
        let folder = crate::reduce::town_folder();
        folder.write("map.sh", MAP_FUNCTION);
        Self { folder, nats, bucket: Bucket::new() }
    }

    /// Gives a command this site's keys and caches, and nothing of the user's.
    fn equip<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("AWS_") || name.starts_with("NATS_")) {
            command.env_remove(name);
        }
        let shaders = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("shaders");
        command.env("XDG_CACHE_HOME", self.folder.path(".cache")).env("MESA_SHADER_CACHE_DIR", shaders);
        command.envs(self.bucket.variables()).env("WHO", "submitter").current_dir(self.folder.path(""))
    }

    /// With the queue's address for `QUEUE`, the bucket's for `BUCKET`, and the map function's command for `MAP`.
    fn command(&self, arguments: &str) -> Command {
        let mut command = self.folder.command("");
        for word in arguments.split_whitespace() {
            let word = word.replace("QUEUE", &self.nats.url()).replace("BUCKET", &self.bucket.url());
            command.arg(if word == "MAP" { MAP_COMMAND } else { &word });
        }
        self.equip(&mut command);
        command
    }

    fn start(&self, arguments: &str) -> Process {
        Process::start(&mut self.command(arguments))
    }

    /// What a run prints that must succeed in silence.
    fn ok(&self, arguments: &str) -> String {
        let mut run = self.start(arguments);
        let output = run.ends_with(0);
        assert_eq!(run.log("errors"), "", "{arguments}");
        output
    }

    /// One that does one task at a time, and may run the map function.
    fn worker(&self, who: &str) -> Process {
        Process::start(self.command("worker --queue QUEUE --workers 1 --allow-command MAP").env("WHO", who))
    }

    fn jobs(&self) -> Vec<Value> {
        serde_json::from_str(&self.ok("status --queue QUEUE --json")).unwrap()
    }

    /// The tiles that a worker's map function has been given.
    fn seen(&self, who: &str) -> Vec<String> {
        let seen = std::fs::read_to_string(self.folder.path(&format!("seen-{who}"))).unwrap_or_default();
        seen.lines().map(String::from).collect()
    }

    fn remove(&self, name: &str) {
        std::fs::remove_file(self.folder.path(name)).unwrap();
    }

    /// Checks that jobs have left nothing in the queue, in a shuffle or among the temporary ledgers.
    fn assert_tidy(&self) {
        assert_eq!((self.jobs(), self.nats.streams()), (Vec::new(), vec!["terrella".into()]));
        let names = crate::tiles::files_in(&self.folder.path("")).into_keys().chain(self.bucket.names(""));
        let left = Vec::from_iter(names.filter(|name| name.contains("shuffle") || name.contains("terrella/job-")));
        assert_eq!(left, [""; 0]);
    }
}
