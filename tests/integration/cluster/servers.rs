//! The servers that `scripts/set-up test` installs.

use std::collections::BTreeMap;
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use futures_util::TryStreamExt;
use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::{Attribute, ObjectStore, ObjectStoreExt};

use super::{Process, eventually};
use crate::support::Folder;

pub const ACCESS_KEY: &str = "terrella-tests";
pub const SECRET_KEY: &str = "hush-s3-secret";

static RUNTIME: LazyLock<tokio::runtime::Runtime> = LazyLock::new(|| {
    #[allow(deprecated, reason = "it is the provider that the program uses")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap()
});

/// One for all the tests, as it is slow to start.
static MINIO: LazyLock<Minio> = LazyLock::new(Minio::start);

/// Where it was installed, or else its name for the `PATH`.
pub fn program(server: &str, name: &str) -> PathBuf {
    let installed = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("target/servers/{server}/bin/{name}"));
    if installed.exists() { installed } else { name.into() }
}

pub struct Nats {
    pub folder: Folder,
    pub port: u16,
    process: Option<Process>,
}

impl Nats {
    /// With more lines for its configuration file.
    pub fn start(settings: &str) -> Self {
        let mut nats = Self { folder: Folder::new(), port: 0, process: None };
        nats.folder.write("nats.conf", format!("jetstream {{ store_dir: store }}\n{settings}"));
        nats.resume();
        nats
    }

    pub fn kill(&mut self) {
        self.process = None;
    }

    /// Starts it with its old store and port.
    pub fn resume(&mut self) {
        let port = if self.port == 0 { "-1".into() } else { self.port.to_string() };
        let mut command = Command::new(program("nats", "nats-server"));
        command.args(["-c", "nats.conf", "-a", "127.0.0.1", "-p", &port]).current_dir(self.folder.path(""));
        let process = self.process.insert(Process::start(&mut command));
        self.port = eventually("NATS is ready", || {
            let log = process.log("errors");
            assert!(process.is_running(), "{log}");
            let rest =
                log.split_once("client connections on 127.0.0.1:").filter(|_| log.contains("Server is ready"))?.1;
            rest.lines().next()?.parse().ok()
        });
    }

    pub fn url(&self) -> String {
        format!("nats://127.0.0.1:{}", self.port)
    }

    fn ask<T>(&self, ask: impl AsyncFnOnce(async_nats::jetstream::Context) -> T) -> T {
        RUNTIME
            .block_on(async { ask(async_nats::jetstream::new(async_nats::connect(self.url()).await.unwrap())).await })
    }

    pub fn streams(&self) -> Vec<String> {
        self.ask(async |context| context.stream_names().try_collect().await.unwrap())
    }

    /// Changes the text of the order of a job.
    pub fn edit_order(&self, job: &str, old: &str, new: &str) {
        self.ask(async |context| {
            let (board, subject) = (context.get_stream("terrella").await.unwrap(), format!("terrella.order.{job}"));
            let order =
                String::from_utf8(board.get_last_raw_message_by_subject(&subject).await.unwrap().payload.into());
            context.publish(subject, order.unwrap().replacen(old, new, 1).into()).await.unwrap().await.unwrap();
        });
    }

    /// Removes all the tickets of a stage.
    pub fn lose_tickets(&self, job: &str, stage: &str) {
        self.ask(async |context| {
            context.get_stream(format!("terrella-{job}-{stage}")).await.unwrap().purge().await.unwrap()
        });
    }
}

struct Minio {
    port: u16,
    folder: PathBuf,
    /// A shell that ends the server and removes its data once its input closes, as it does when this process ends.
    _keeper: Child,
}

impl Minio {
    fn start() -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let folder = tempfile::tempdir().unwrap().keep();
        let keep = r#""$0" server --quiet --address "127.0.0.1:$1" --certs-dir "$2/certs" "$2/data" > "$2/log" 2>&1 &
            read -r _; kill -KILL $!; wait; rm -r "$2""#;
        let mut command = Command::new("sh");
        command.args(["-c", keep]).arg(program("s3", "minio")).arg(port.to_string()).arg(&folder);
        command.envs([("MINIO_ROOT_USER", ACCESS_KEY), ("MINIO_ROOT_PASSWORD", SECRET_KEY)]);
        // CI lets it use a folder on the system's disk.
        command.envs([("MINIO_UPDATE", "off"), ("MINIO_BROWSER", "off"), ("MINIO_CI_CD", "on")]);
        let keeper = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        eventually("MinIO is ready", || {
            let log = std::fs::read_to_string(folder.join("log")).unwrap_or_default();
            assert!(!log.contains("not found") && !log.contains("FATAL"), "{log}; run scripts/set-up test");
            TcpStream::connect(("127.0.0.1", port)).ok().filter(|_| folder.join("data/.minio.sys/format.json").exists())
        });
        Self { port, folder, _keeper: keeper }
    }
}

/// A new one, which is empty.
pub struct Bucket {
    name: String,
    /// Where commands are told that the server is.
    pub port: u16,
    client: AmazonS3,
}

impl Bucket {
    pub fn new() -> Self {
        static MADE: AtomicU32 = AtomicU32::new(0);
        let (name, port) = (format!("bucket-{}", MADE.fetch_add(1, Ordering::Relaxed)), MINIO.port);
        LazyLock::force(&RUNTIME);
        std::fs::create_dir(MINIO.folder.join("data").join(&name)).unwrap();
        let client = AmazonS3Builder::new().with_endpoint(format!("http://127.0.0.1:{port}")).with_allow_http(true);
        let client = client.with_access_key_id(ACCESS_KEY).with_secret_access_key(SECRET_KEY).with_bucket_name(&name);
        let bucket = Self { name, port, client: client.build().unwrap() };
        eventually("MinIO answers", || RUNTIME.block_on(bucket.client.list_with_delimiter(None)).ok());
        bucket
    }

    pub fn url(&self) -> String {
        format!("s3://{}", self.name)
    }

    pub fn variables(&self) -> [(&'static str, String); 4] {
        [
            ("AWS_ENDPOINT_URL", format!("http://127.0.0.1:{}", self.port)),
            ("AWS_ACCESS_KEY_ID", ACCESS_KEY.into()),
            ("AWS_SECRET_ACCESS_KEY", SECRET_KEY.into()),
            ("NO_PROXY", "127.0.0.1".into()),
        ]
    }

    pub fn put(&self, name: &str, bytes: impl Into<Vec<u8>>) {
        RUNTIME.block_on(self.client.put(&name.into(), bytes.into().into())).unwrap();
    }

    pub fn remove(&self, name: &str) {
        RUNTIME.block_on(self.client.delete(&name.into())).unwrap();
    }

    pub fn get(&self, name: &str) -> Vec<u8> {
        RUNTIME.block_on(async { self.client.get(&name.into()).await?.bytes().await }).unwrap().into()
    }

    pub fn content_type(&self, name: &str) -> String {
        RUNTIME
            .block_on(self.client.get(&name.into()))
            .unwrap()
            .attributes
            .get(&Attribute::ContentType)
            .unwrap()
            .to_string()
    }

    pub fn names(&self, prefix: &str) -> Vec<String> {
        let names = self.client.list(Some(&prefix.into())).map_ok(|found| found.location.to_string());
        RUNTIME.block_on(names.try_collect()).unwrap()
    }

    /// As [`files_in`](crate::tiles::files_in) gives a folder's.
    pub fn files_in(&self, prefix: &str) -> BTreeMap<String, Vec<u8>> {
        self.names(prefix).iter().map(|name| (name[prefix.len() + 1..].into(), self.get(name))).collect()
    }
}
