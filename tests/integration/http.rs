//! A web server on loopback. It serves a folder, with ranges, records what it is asked, and fails when told to.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Instant, UNIX_EPOCH};

/// What to do in place of a right answer.
#[derive(Clone, Debug)]
pub enum Fault {
    /// A status with no body.
    Status(u16),
    /// The same with a header, such as `Retry-After: 1`.
    StatusWith(u16, String),
    /// Closes the connection before answering.
    HangUp,
    /// Closes it halfway through the body.
    CutShort,
    /// Says nothing until the client gives up.
    Silence,
    /// Sends the whole file.
    IgnoreRange,
    /// Sends a range that begins a byte late, and says so.
    ShiftRange,
    /// Sends the file as it is, but with `Content-Encoding: gzip`.
    GzipEncoding,
}

#[derive(Clone, Debug)]
pub struct Request {
    /// The path and the query.
    pub target: String,
    pub authorization: Option<String>,
    pub at: Instant,
}

#[derive(Default)]
struct State {
    requests: Vec<Request>,
    bytes: u64,
    next_faults: VecDeque<Fault>,
    lasting_faults: Vec<(String, Fault)>,
    is_closed: bool,
}

/// It stops listening when dropped.
pub struct Server {
    address: SocketAddr,
    state: Arc<Mutex<State>>,
}

impl Server {
    pub fn serve(folder: impl Into<PathBuf>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { address: listener.local_addr().unwrap(), state: Arc::default() };
        let (folder, state) = (folder.into(), server.state.clone());
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !state.lock().unwrap().is_closed) {
                let (folder, state) = (folder.clone(), state.clone());
                std::thread::spawn(move || converse(stream, &folder, &state));
            }
        });
        server
    }

    pub fn url(&self, name: &str) -> String {
        format!("http://{}/{name}", self.address)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.state().requests.clone()
    }

    /// Of all bodies so far.
    pub fn bytes(&self) -> u64 {
        self.state().bytes
    }

    /// The next requests meet these in turn.
    pub fn fail_next(&self, faults: impl IntoIterator<Item = Fault>) {
        self.state().next_faults.extend(faults);
    }

    /// Every request whose target holds `text` meets a fault, until [`Server::reset`].
    pub fn fail_always(&self, text: &str, fault: Fault) {
        self.state().lasting_faults.push((text.into(), fault));
    }

    /// Forgets all faults, requests and bytes.
    pub fn reset(&self) {
        *self.state() = State::default();
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.state().is_closed = true;
        _ = TcpStream::connect(self.address);
    }
}

fn converse(mut stream: TcpStream, folder: &Path, state: &Mutex<State>) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut lines = BufReader::new(stream.try_clone()?).lines().map_while(Result::ok);
    while let Some(first) = lines.next() {
        let headers: Vec<_> = lines.by_ref().take_while(|line| !line.is_empty()).collect();
        let header = |wanted: &str| {
            let mut pairs = headers.iter().filter_map(|line| line.split_once(':'));
            pairs.find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| value.trim())
        };
        let target = first.split(' ').nth(1).unwrap_or("/");
        let fault = {
            let mut state = state.lock().unwrap();
            let authorization = header("authorization").map(String::from);
            state.requests.push(Request { target: target.into(), authorization, at: Instant::now() });
            let lasting = state.lasting_faults.iter().find(|(text, _)| target.contains(text));
            lasting.map(|(_, fault)| fault.clone()).or_else(|| state.next_faults.pop_front())
        };
        let name = target.split('?').next().unwrap_or_default().trim_start_matches('/').replace("%20", " ");
        let (status, headers, body) = match &fault {
            Some(Fault::HangUp) => break,
            Some(Fault::Silence) => continue,
            Some(Fault::Status(status)) => (*status, String::new(), Vec::new()),
            Some(Fault::StatusWith(status, header)) => (*status, format!("{header}\r\n"), Vec::new()),
            _ => answer(&folder.join(name), header("range"), &fault).unwrap_or((404, String::new(), Vec::new())),
        };
        let is_cut = matches!(fault, Some(Fault::CutShort));
        let sent = &body[..if is_cut { body.len() / 2 } else { body.len() }];
        state.lock().unwrap().bytes += sent.len() as u64;
        let head = format!("HTTP/1.1 {status} Test\r\n{headers}Content-Length: {}\r\n\r\n", body.len());
        stream.write_all(&[head.as_bytes(), sent].concat())?;
        if is_cut {
            break;
        }
    }
    Ok(())
}

/// A status, headers and a body.
fn answer(path: &Path, range: Option<&str>, fault: &Option<Fault>) -> io::Result<(u16, String, Vec<u8>)> {
    let mut file = File::open(path)?;
    let (total, written) = (file.metadata()?.len(), file.metadata()?.modified()?.duration_since(UNIX_EPOCH).unwrap());
    let mut headers = format!("ETag: \"{total}-{}\"\r\n", written.as_nanos());
    let range = range.and_then(|range| range.strip_prefix("bytes=")?.split_once('-'));
    let (status, start, end) = match range.filter(|_| !matches!(fault, Some(Fault::IgnoreRange))) {
        None => (200, 0, total),
        Some((first, last)) => {
            let start = first.parse::<u64>().unwrap() + u64::from(matches!(fault, Some(Fault::ShiftRange)));
            let end = last.parse().map_or(total, |last: u64| total.min(last + 1));
            if start >= end {
                return Ok((416, format!("Content-Range: bytes */{total}\r\n"), Vec::new()));
            }
            headers += &format!("Content-Range: bytes {start}-{}/{total}\r\n", end - 1);
            (206, start, end)
        }
    };
    if matches!(fault, Some(Fault::GzipEncoding)) {
        headers += "Content-Encoding: gzip\r\n";
    }
    let mut body = vec![0; (end - start) as usize];
    file.seek(SeekFrom::Start(start))?;
    file.read_exact(&mut body)?;
    Ok((status, headers, body))
}
