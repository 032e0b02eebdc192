//! Logins by token and by NKey.

use super::*;

/// Made for these tests, and used nowhere else.
const SEED: &str = "SUACYTEZQ4IUQVHM4J7UQSMKCBEX5NFRS5VRCI6ASJUXGEAQ3VTLCK6KRM";
const PUBLIC_KEY: &str = "UDPBDR5JVS6T6Q4MOWP44LEFNRJW2KXLDIKVL6TO5YL6B22NS7CUG4A3";

impl Site {
    fn with_variable(&self, arguments: &str, name: &str, value: &str) -> Process {
        Process::start(self.command(&format!("{arguments} --queue QUEUE")).env(name, value))
    }
}

#[test]
fn a_token_and_a_key_of_s3_may_end_in_a_line_end() {
    let site = Site::with(Nats::start("authorization { token: hush }"));
    let _worker = site.with_variable("worker", "NATS_TOKEN", "hush\n");
    assert!(site.with_variable("reduce --source town.mbtiles", "NATS_TOKEN", "hush").ends_with(0).contains(":16,"));
    assert!(!site.with_variable("status", "NATS_TOKEN", "hush-not").fails(1, &["NATS_TOKEN"]).contains("hush"));

    site.bucket.put("tiles.txt", "2048 1024 12");
    let mut listed = site.command("reduce --source town.mbtiles --tiles BUCKET/tiles.txt");
    listed.env("AWS_SECRET_ACCESS_KEY", format!("{}\r\n", servers::SECRET_KEY));
    assert!(Process::start(&mut listed).ends_with(0).contains("\"tiles\":1,"));
}

#[test]
fn an_nkey_is_read_as_tools_save_it_and_is_never_shown() {
    let site = Site::with(Nats::start(&format!("authorization {{ users: [{{ nkey: {PUBLIC_KEY} }}] }}")));
    let framed = format!("-----BEGIN USER NKEY SEED-----\r\n{SEED}\r\n------END USER NKEY SEED------\r\n");
    for text in [SEED.into(), format!("{SEED}\n{PUBLIC_KEY}\n"), framed] {
        site.folder.write("user.nk", text);
        site.with_variable("status", "NATS_NKEY", "user.nk").ends_with(0);
    }
    site.start("status --queue QUEUE").fails(1, &["NATS_NKEY"]);
    for name in ["NATS_NKEY", "NATS_CREDS", "NATS_KEY"] {
        assert!(!site.with_variable("status", name, SEED).fails(2, &[name, "name of a file"]).contains(SEED));
    }
}
