//! The lines of JSON in which a map function's process answers. docs/reduce.md specifies them.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{ChildStdin, ChildStdout};
use std::sync::mpsc::{Receiver, Sender};

use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::reads::Reads;

const MOST_ANSWER_BYTES: u64 = 512 << 20;

pub(super) struct Answer {
    pub written: Vec<u8>,
    /// The result, or the map function's own error.
    pub outcome: Result<Value, String>,
}

/// One line from a process.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Reply<'a> {
    #[serde(borrow)]
    write: Option<&'a RawValue>,
    #[serde(default, deserialize_with = "even_if_null")]
    result: Option<Value>,
    error: Option<String>,
    read: Option<Vec<PathBuf>>,
}

fn even_if_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

/// Ends when the requests do, or the process.
pub(super) fn converse(
    mut input: ChildStdin,
    mut output: BufReader<ChildStdout>,
    requests: &Receiver<Vec<u8>>,
    answers: &Sender<Result<Answer, String>>,
    reads: &Reads,
) {
    for request in requests {
        let answer = input.write_all(&request).ok().and_then(|()| read_answer(&mut output, reads).transpose());
        if answer.is_none_or(|answer| answers.send(answer).is_err()) {
            return;
        }
    }
    // It may have last words, and would be killed for writing them to a closed pipe.
    drop(input);
    _ = std::io::copy(&mut output, &mut std::io::sink());
}

/// Nothing if the process ends first.
fn read_answer(output: &mut BufReader<ChildStdout>, reads: &Reads) -> Result<Option<Answer>, String> {
    let (mut output, mut written, mut line) = (output.take(MOST_ANSWER_BYTES), Vec::new(), Vec::new());
    loop {
        line.clear();
        let length = output.read_until(b'\n', &mut line).map_err(|cause| cause.to_string())?;
        if output.limit() == 0 {
            return Err("it prints over 512 MiB for one tile".into());
        } else if length == 0 {
            return Ok(None);
        } else if line.trim_ascii().is_empty() {
            continue;
        }
        let refusal = |cause: &dyn std::fmt::Display| {
            let printed = String::from_utf8_lossy(line.trim_ascii());
            format!(
                "it printed `{printed:.80}` ({cause}); print {{\"write\": …}} or {{\"result\": …}}, and log to standard error"
            )
        };
        let reply = match line.trim_ascii() {
            object @ [b'{', ..] => serde_json::from_slice::<Reply>(object).map_err(|cause| refusal(&cause))?,
            _ => return Err(refusal(&"not an object")),
        };
        match reply.write.map(RawValue::get) {
            Some(text) if text.starts_with('"') => {
                written.extend(serde_json::from_str::<String>(text).map_err(|cause| refusal(&cause))?.bytes());
            }
            Some(json) => written.extend(json.bytes().chain(*b"\n")),
            None if reply.result.is_none() && reply.error.is_none() && reply.read.is_none() => {
                return Err(refusal(&"it says nothing"));
            }
            None => {}
        }
        reply.read.into_iter().flatten().try_for_each(|path| reads.note(path))?;
        if let Some(outcome) = reply.error.map(Err).or(reply.result.map(Ok)) {
            return Ok(Some(Answer { written, outcome }));
        }
    }
}
