//! Tile reduce on a URL, with workers in separate processes.

use super::*;
use crate::reduce::urls::{assert_five_a_second, served};

#[test]
fn workers_keep_one_rate_with_their_own_tokens() {
    let (site, (_tiles, server, web)) = (Site::new(), served());
    site.folder.write("list", "512 256 10");
    let job = format!("reduce {web} --rate 5 --queue QUEUE");
    let worker = |url: &str| {
        Process::start(site.command("worker --queue QUEUE --workers 4").env("TERRELLA_SOURCE_URLS", server.url(url)))
    };

    let stranger = worker("other/{z}/{x}/{y}.pbf?access_token=OTHER");
    let message = site.start(&job).fails(1, &["access_token=***", "TERRELLA_SOURCE_URLS"]);
    assert!(server.requests().is_empty() && !message.contains("SECRET") && !stranger.log("errors").contains("OTHER"));
    drop(stranger);

    let _workers = [0, 1, 2].map(|number| worker(&format!("{{z}}/{{x}}/{{y}}.pbf?access_token=OWN{number}")));
    assert_eq!(serde_json::from_str::<Value>(&site.ok(&job)).unwrap()["tiles"], 15);
    assert_five_a_second(&server, 16);
    assert!(server.requests().iter().all(|request| request.target.contains("=OWN")));
}
