//! What a worker refuses, and what must stay secret.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::failures::{JOB, assert_whole};
use super::*;
use crate::tiles::files_in;

#[test]
fn a_command_runs_only_where_it_is_allowed() {
    let (site, command) = (Site::new(), format!("{JOB} --queue QUEUE"));
    let wary = Process::start(site.command("worker --queue QUEUE --allow-command ./map.sh").env("WHO", "wary"));
    site.start(&command).fails(1, &["cannot do this job", "`. ./map.sh`", "--allow-command"]);
    // One that refuses does not spoil a job that another will do.
    site.folder.write("hold-willing", "");
    let (_willing, mut job) = (site.worker("willing"), site.start(&command));
    eventually("the refusal is shown", || site.ok("status --queue QUEUE").find("refused by"));
    std::thread::sleep(Duration::from_millis(2500));
    site.remove("hold-willing");
    assert_whole(&job.ends_with(0));
    assert!(site.seen("wary").is_empty() && wary.log("errors").contains("is refused"));
}

#[test]
fn a_job_of_another_version_is_refused() {
    let site = Site::new();
    let mut job = site.start(&format!("{JOB} --queue QUEUE"));
    site.nats.edit_order(&site.await_count("queued", 16), env!("CARGO_PKG_VERSION"), "99.0.0");
    let _worker = site.worker("old");
    job.fails(1, &["from Terrella 99.0.0", "the same version"]);
    assert!(site.seen("old").is_empty());
}

/// Each is changed between the job's submission and the worker's start, as if the worker were on another machine.
#[test]
fn a_path_that_a_worker_cannot_see_is_named() {
    type Change = fn(&Site);
    let cases: [(Change, &[&str]); 3] = [
        (|site| site.remove("town.mbtiles"), &["town.mbtiles: the worker cannot see it", "shared disk"]),
        (|site| site.folder.write("town.mbtiles", site.folder.read("west.mbtiles")), &["town.mbtiles", "another file"]),
        (|site| std::fs::remove_dir_all(site.folder.path("mine")).unwrap(), &["mine/terrella-", "--shuffle"]),
    ];
    std::thread::scope(|scope| {
        for (change, words) in cases {
            scope.spawn(move || {
                let site = Site::new();
                let mut job = site.start("reduce --source town.mbtiles --queue QUEUE --shuffle mine");
                site.await_count("queued", 16);
                change(&site);
                let _worker = site.worker("far");
                job.fails(1, words);
            });
        }
    });
    let site = Site::new();
    site.folder.write("points.csv", "lon,lat\n1,2\n");
    let mut piped = site.command("tiles - --zoom 0 -o out --queue QUEUE");
    Process::start(piped.stdin(File::open(site.folder.path("points.csv")).unwrap())).fails(2, &["cannot read a pipe"]);
}

#[test]
fn passwords_and_certificates_work_and_no_secret_is_written() {
    let keys = Folder::new();
    let openssl = |arguments: String| {
        let new = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
        Process::start(
            Command::new("openssl").args(new.split(' ').chain(arguments.split(' '))).current_dir(keys.path("")),
        )
        .ends_with(0);
    };
    openssl("-subj /CN=authority -keyout ca.key -out ca.pem".into());
    for name in ["server", "client"] {
        let uses = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
        openssl(format!("-subj /CN={name} -CA ca.pem -CAkey ca.key {uses} -keyout {name}.key -out {name}.pem"));
    }
    let [ca, certificate, key] = ["ca.pem", "server.pem", "server.key"].map(|name| keys.path(name));
    let site = Site::with(Nats::start(&format!(
        "authorization {{ user: ann, password: \"hush/n@ts\" }}
         tls {{ ca_file: {ca:?}, cert_file: {certificate:?}, key_file: {key:?}, verify: true, timeout: 20 }}"
    )));
    let start = |arguments: &str, login: &str, variables: &[(&str, &str)]| {
        let mut command = site.command(&format!("{arguments} --queue tls://{login}127.0.0.1:{}", site.nats.port));
        command.envs(
            [("NATS_CA", "ca.pem"), ("NATS_CERT", "client.pem"), ("NATS_KEY", "client.key")]
                .map(|(name, file)| (name, keys.path(file))),
        );
        Process::start(command.envs(variables.iter().copied()))
    };
    let mut written = start("status", "ann:hush-wrong@", &[]).fails(1, &["authorization", "NATS_PASSWORD"]);
    written += &start("status", "ann:hush/n@ts@", &[("NATS_CA", "")]).fails(1, &["certificate", "NATS_CA"]);
    written += &site.start("status --queue ann:hush@host").fails(2, &["nats://"]);

    let mut job = start(&format!("{JOB} -o out.txt --shuffle BUCKET/shuffle"), "ann:hush%2Fn%40ts@", &[]);
    let login = [("NATS_USER", "ann"), ("NATS_PASSWORD", "hush/n@ts")];
    eventually("the job is queued", || start("status --json", "", &login).ends_with(0).find("\"queued\":16"));
    let stored =
        files_in(&site.nats.folder.path("store")).into_values().chain(files_in(&site.folder.path("")).into_values());
    written.extend(stored.map(|bytes| decoded(&String::from_utf8_lossy(&bytes))));
    let worker = start("worker --allow-command MAP", "", &login);
    let printed = job.ends_with(0);
    assert_whole(&(String::from_utf8(site.folder.read("out.txt")).unwrap() + &printed));
    written += &(job.log("errors") + &worker.log("errors"));
    assert!(written.contains("town.mbtiles") && !written.contains("hush"));
}

#[test]
fn an_inputs_token_stays_out_of_the_queue() {
    let site = Site::new();
    site.folder.write("points.csv", "lon,lat\n1,2\n3,4\n");
    site.ok("pack points.csv -o points.terrella");
    let server = crate::http::Server::serve(site.folder.path(""));
    let url = server.url("points.terrella?token=hush");
    let command = format!("tiles {url} --zoom 0 -o out --queue QUEUE");
    let mut job = site.start(&command);
    site.await_count("queued", 1);
    let stored =
        files_in(&site.nats.folder.path("store")).into_values().chain(files_in(&site.folder.path("")).into_values());
    let stored = String::from_iter(stored.map(|bytes| decoded(&String::from_utf8_lossy(&bytes))));
    assert!(stored.contains("points.terrella?token=***") && !stored.contains("hush"));

    let lacking = site.worker("lacking");
    assert!(!job.fails(1, &["lacks the secrets", "TERRELLA_SOURCE_URLS"]).contains("hush"));
    drop(lacking);
    let _worker = Process::start(site.command("worker --queue QUEUE").env("TERRELLA_SOURCE_URLS", &url));
    site.ok(&command);
    assert!(site.folder.path("out/0/0/0.png").exists());
}

/// Text, and all that it holds in Base64.
fn decoded(text: &str) -> String {
    let inner = text.split('"').filter_map(|part| BASE64_STANDARD.decode(part).ok());
    inner.fold(text.to_owned(), |text, bytes| text + &String::from_utf8_lossy(&bytes))
}
