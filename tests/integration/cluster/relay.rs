//! Stands between a command and the S3 server, to count what is sent and to make requests fail.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use super::servers::Bucket;

const BUSY: &[u8] = b"HTTP/1.1 503 Slow Down\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";

#[derive(Default)]
pub struct Relay {
    /// Requests whose first line has all of these words fail, by turns with an answer and without.
    failing: Mutex<Option<Vec<&'static str>>>,
    failures: AtomicU64,
    /// From the server.
    bytes: AtomicU64,
}

impl Relay {
    /// Commands will reach the bucket through it.
    pub fn before(bucket: &mut Bucket) -> Arc<Self> {
        let (listener, relay) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(Self::default()));
        let server_port = std::mem::replace(&mut bucket.port, listener.local_addr().unwrap().port());
        let shared = relay.clone();
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let (relay, server) = (shared.clone(), TcpStream::connect(("127.0.0.1", server_port)).unwrap());
                std::thread::spawn(move || relay.join(&client, &server));
            }
        });
        relay
    }

    pub fn fail(&self, words: &[&'static str]) {
        *self.failing.lock().unwrap() = Some(words.into());
    }

    pub fn mend(&self) {
        *self.failing.lock().unwrap() = None;
    }

    pub fn failures(&self) -> u64 {
        self.failures.load(Ordering::Relaxed)
    }

    pub fn take_bytes(&self) -> u64 {
        self.bytes.swap(0, Ordering::Relaxed)
    }

    fn join(&self, client: &TcpStream, server: &TcpStream) {
        let count = |bytes: &[u8]| {
            self.bytes.fetch_add(bytes.len() as u64, Ordering::Relaxed);
            true
        };
        std::thread::scope(|scope| {
            scope.spawn(|| copy(server, client, count));
            copy(client, server, |bytes| self.lets_through(bytes, client));
        });
    }

    fn lets_through(&self, bytes: &[u8], mut client: &TcpStream) -> bool {
        let line = String::from_utf8_lossy(bytes.split(|byte| *byte == b'\r').next().unwrap());
        let is_named = |words: &Vec<&str>| line.ends_with("HTTP/1.1") && words.iter().all(|word| line.contains(word));
        let fails = self.failing.lock().unwrap().as_ref().is_some_and(is_named);
        if fails && self.failures.fetch_add(1, Ordering::Relaxed).is_multiple_of(2) {
            _ = client.write_all(BUSY);
        }
        !fails
    }
}

/// Until either end closes or a piece is stopped, and then closes both.
fn copy(mut from: &TcpStream, mut to: &TcpStream, passes: impl Fn(&[u8]) -> bool) {
    let mut buffer = vec![0; 1 << 16];
    _ = to.set_nodelay(true);
    let mut step = || -> io::Result<bool> {
        let length = from.read(&mut buffer)?;
        Ok(length > 0 && passes(&buffer[..length]) && to.write_all(&buffer[..length]).is_ok())
    };
    while step().unwrap_or(false) {}
    [from, to].iter().for_each(|end| _ = end.shutdown(Shutdown::Both));
}
