//! Map functions in other processes. They need Node.js.

use serde_json::json;

use super::*;

fn script(folder: &Folder, body: &str) {
    folder.write("map.js", format!("module.exports = function (sources, tile, write, done) {{ {body} }};"));
}

fn exec(folder: &Folder, arguments: &str, command: &str) -> Output {
    folder.command(&format!("reduce --source town.mbtiles {arguments}")).args(["--exec", command]).output().unwrap()
}

fn assert_close(found: &Value, expected: &Value) {
    match (found, expected) {
        (Value::Number(a), Value::Number(b)) => {
            assert!((a.as_f64().unwrap() - b.as_f64().unwrap()).abs() < 1e-10, "{a}, {b}")
        }
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            a.iter().zip(b).for_each(|(a, b)| assert_close(a, b))
        }
        (Value::Object(a), Value::Object(b)) if a.keys().eq(b.keys()) => {
            a.values().zip(b.values()).for_each(|(a, b)| assert_close(a, b))
        }
        _ => assert_eq!(found, expected),
    }
}

#[test]
fn a_script_writes_and_returns_as_under_tile_reduce() {
    let folder = town_folder();
    script(
        &folder,
        "if (require.main === module || !module.parent) throw 'run as a program';
         const roads = sources.town.roads.features.length;
         write('é' + tile[1]); write({ a: 1 }); console.log('!');
         const result = { roads, deep: { half: global.mapOptions.half }, name: 'x', list: [1] };
         setTimeout(() => done(null, roads === 1 ? undefined : result), 1);",
    );
    let lines =
        json_lines(&folder.ok("reduce --source town.mbtiles --map map.js --map-options {\"half\":0.5} -o out.txt"));
    let result = json!({ "roads": 2, "deep": { "half": 0.5 }, "name": "x", "list": [1] });
    assert_eq!((lines.len(), &lines[0]), (13, &json!({ "tile": [2048, 1025, 12], "result": result })));
    assert_eq!(
        lines[12],
        json!({ "tiles": 16, "skipped": 0, "set_aside": 0, "sum": { "roads": 36, "deep": { "half": 6.0 } } })
    );
    assert_eq!(
        folder.read("out.txt"),
        String::from_iter(town().map(|tile| format!("é{}{{\"a\":1}}!\n", tile.y))).as_bytes()
    );

    folder
        .write("map.mjs", "export default async (sources, tile, write, done) => { write('.'); done(null, await 2); };");
    let printed = folder.ok("reduce --source town.mbtiles --map map.mjs --results none");
    assert_eq!(json_lines(printed.strip_prefix(b"................\n").unwrap())[0]["sum"], 32);
}

#[test]
fn scripts_and_commands_see_the_same_features_raw_or_not() {
    let folder = town_folder();
    let results =
        |output: Output| Value::from_iter(json_lines(&output.stdout).iter().map(|line| line["result"].clone()));
    let of_command = results(exec(&folder, "", r#"while read -r line; do printf '{"result":%s}\n' "$line"; done"#));
    assert_eq!(
        of_command[3]["sources"]["town"]["roads"]["features"][3]["properties"],
        json!({ "type": "côte", "lanes": -3 })
    );
    script(&folder, "done(null, { tile, sources });");
    assert_close(&results(folder.run("reduce --source town.mbtiles --map map.js")), &of_command);
    script(
        &folder,
        "const road = sources.town.roads.feature(0), [[a, b]] = road.loadGeometry();
         require('assert').deepEqual([road.bbox(), a.dist(b), road.type, road.extent], [[-64, 50, 4160, 50], 4224, 2, 4096]);
         for (const [name, layer] of Object.entries(sources.town)) {
           const features = Array.from({ length: layer.length }, (_, index) => layer.feature(index).toGeoJSON(...tile));
           sources.town[name] = { type: 'FeatureCollection', features };
         }
         done(null, { tile, sources });",
    );
    assert_close(&results(folder.run("reduce --source town.mbtiles --raw town --map map.js")), &of_command);
}

#[test]
fn a_command_lives_long_and_its_numbers_are_summed() {
    let folder = town_folder();
    let command = r#"echo started >> log; while read -r line; do echo '{"write":{"a":1}}'; echo '{"result":9007199254740993}'; done"#;
    let (totals, _) = report(exec(&folder, "--workers 2 -o out --results tiles.geojson", command));
    assert_eq!(
        (&totals["sum"], folder.read("out")),
        (&json!(16 * 9_007_199_254_740_993u64), b"{\"a\":1}\n".repeat(16))
    );
    assert!(folder.read("log").len() <= 2 * "started\n".len());
    let mixed = r#"while read -r line; do case $line in *,1024,*) echo '{"result":1}';; *) echo '{"result":{"a":2}}';; esac; done"#;
    assert_eq!(report(exec(&folder, "--raw town", mixed)).0["sum"], json!({ "": 4, "a": 24 }));
}

#[test]
fn a_broken_map_function_is_an_error_that_says_why() {
    let folder = town_folder();
    for (command, words) in [
        ("read -r line; exit 3", "ended with no result (exit status: 3)"),
        ("read -r line; echo hello; read -r line", "it printed `hello`"),
        ("read -r line; echo '{\"count\":1}'; read -r line", "unknown field `count`"),
        ("read -r line; read -r line", "no result in 1 seconds"),
    ] {
        let output = exec(&folder, "--timeout 1 --workers 1 -o out", command);
        assert!(
            output.status.code() == Some(1) && String::from_utf8_lossy(&output.stderr).contains(words),
            "{output:?}"
        );
        assert_eq!(folder.names(), ["town.mbtiles", "west.mbtiles"]);
    }
    let command = "reduce --source town.mbtiles --map map.js --tries 1 --workers 1";
    folder.fails(command, 1, &["map.js"]);
    for (body, words) in
        [("(", "SyntaxError"), ("sources.a.b", "map.js:1"), ("", "never called done"), ("done('bad')", "1024: bad")]
    {
        script(&folder, body);
        folder.fails(command, 1, &[words]);
    }
    script(&folder, "write('a'); if (tile[0] === 2049) throw new Error('bad'); done(null, 1);");
    let (totals, notes) = report(folder.run(&format!("{command} --skip-bad -o out")));
    assert_eq!((&totals["sum"], folder.read("out").len(), notes.lines().count()), (&json!(12), 12, 4));
}

#[test]
fn a_killed_job_resumes_unless_its_script_has_changed() {
    let folder = town_folder();
    let body = "const fs = require('fs');
        fs.appendFileSync('log', '.');
        if (tile[0] === 2050 && fs.existsSync('kill')) { process.kill(process.ppid, 'SIGKILL'); process.exit(); }
        write(tile + '\\n');
        done(null, tile[1]);";
    script(&folder, body);
    let command = "reduce --source town.mbtiles --map map.js --workers 1 -o out";
    let whole = (folder.ok(command), folder.read("out"));
    let rerun = |meanwhile: &dyn Fn()| {
        std::fs::remove_file(folder.path("out")).unwrap();
        folder.write("kill", "");
        assert_eq!(folder.run(command).status.code(), None);
        std::fs::remove_file(folder.path("kill")).unwrap();
        folder.write("log", "");
        meanwhile();
        assert_eq!((folder.run(command).stdout, folder.read("out")), whole);
        assert_eq!(folder.names(), ["log", "map.js", "out", "town.mbtiles", "west.mbtiles"]);
        folder.read("log").len()
    };
    assert_eq!(rerun(&|| {}), 8);
    assert_eq!(rerun(&|| folder.write(".out.written-draft", "")), 16);
    assert_eq!(rerun(&|| script(&folder, &format!("{body} "))), 16);
}

/// The sum of a job that fails on its last tile while a file holds `N` as 1, and is run again with `N` as `then`; and
/// whether that resumed it.
fn sum_after_a_change(
    folder: &Folder,
    run: &dyn Fn() -> Output,
    (name, text): (&str, &str),
    then: u32,
) -> (Value, bool) {
    folder.write(name, text.replace("<N>", "1"));
    folder.write("fail", "");
    assert!(!run().status.success() && folder.path("out.ledger").exists());
    std::fs::remove_file(folder.path("fail")).unwrap();
    if then != 1 {
        folder.write(name, text.replace("<N>", &then.to_string()));
    }
    let (totals, notes) = report(run());
    (totals["sum"].clone(), notes.contains("run was resumed"))
}

#[test]
fn a_job_starts_again_if_what_its_script_imports_or_reads_has_changed() {
    let (common, modern) = ("module.exports = <N>;", "export default <N>;");
    for (script, head, value, file) in [
        ("map.js", "const n = require('./lib/outer'); module.exports =", "n", ("lib/inner.js", common)),
        ("map.js", "module.exports =", "tile[1] > 1024 ? require('./n.json') : 1", ("n.json", "<N>")),
        ("map.js", "module.exports =", "+require('fs').readFileSync('n.txt', 'utf8')", ("n.txt", "<N>")),
        ("map.js", "module.exports =", "(await import('./n.mjs')).default", ("n.mjs", modern)),
        ("map.mjs", "import n from './n.mjs'; export default", "n", ("n.mjs", modern)),
    ] {
        let folder = town_folder();
        folder.write("lib/outer.js", "module.exports = require('./inner');");
        let fails = "tile + '' === '2051,1027,12' && await fs.promises.stat('fail').catch(() => null)";
        let fs = if script == "map.js" { "const fs = require('fs');" } else { "import fs from 'fs';" };
        folder.write(script, format!("{fs} {head} async (_, tile, write, done) => done({fails}, {value});"));
        let run = || folder.run(&format!("reduce --source town.mbtiles --map {script} --tries 1 --workers 2 -o out"));
        let changed = if value.starts_with("tile") { 4 + 12 * 10 } else { 160 };
        assert_eq!(sum_after_a_change(&folder, &run, file, 1), (json!(16), true), "{value}");
        assert_eq!(sum_after_a_change(&folder, &run, file, 10), (json!(changed), false), "{value}");
    }
}

#[test]
fn a_command_starts_again_if_code_beside_it_or_a_file_that_it_reports_has_changed() {
    let answer = r#"while read -r line; do case $line in *2051,1027*) [ -e fail ] && exit;; esac
        echo "{\"read\":[\"$PWD/n.txt\"],\"result\":$((a * $(cat n.txt)))}"; done"#;
    for file in [("lib/deep/a.sh", "a=<N>"), ("n.txt", "<N>"), ("unrelated.sh", "<N>")] {
        let folder = town_folder();
        folder.write("map.sh", format!(". lib/deep/a.sh; {answer}"));
        folder.write("lib/deep/a.sh", "a=1");
        folder.write("n.txt", "1");
        let run = || exec(&folder, "--raw town --tries 1 --workers 1 -o out", "sh map.sh");
        let expected = if file.0 == "unrelated.sh" { (json!(16), true) } else { (json!(160), false) };
        assert_eq!(sum_after_a_change(&folder, &run, file, 10), expected, "{file:?}");
    }
}

#[test]
fn a_module_that_changes_during_a_job_ends_it() {
    let folder = town_folder();
    folder.write("n.js", "module.exports = 1;");
    let change = "require('fs').writeFileSync('n.js', 'module.exports = 10;'); process.exit();";
    script(
        &folder,
        &format!("const n = require('./n'); if (tile[0] === 2050 && n === 1) {{ {change} }} done(null, n);"),
    );
    let command = "reduce --source town.mbtiles --map map.js --workers 1 -o out";
    let output = folder.run(command);
    assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains("n.js has changed since"));
    assert_eq!(report(folder.run(command)).0["sum"], 160);
}

#[test]
fn what_is_written_after_done_is_kept_or_is_an_error() {
    let (folder, command) = (town_folder(), "reduce --source town.mbtiles --map map.js -o out --results out.geojson");
    script(&folder, "done(null, { x: 1 }); write('a'); Promise.resolve().then(() => write('b'));");
    folder.ok(command);
    assert_eq!(folder.read("out"), b"ab".repeat(16));
    let squares: Value = serde_json::from_slice(&folder.read("out.geojson")).unwrap();
    assert_eq!(squares["features"][0]["properties"], json!({ "x": 2048, "y": 1024, "z": 12, "result.x": 1 }));
    for tiles in ["true", "tile + '' === '2051,1027,12'"] {
        script(&folder, &format!("done(null, 1); if ({tiles}) setTimeout(() => write('late'), 50);"));
        folder.fails(command, 1, &["call done() last"]);
        assert_eq!(folder.read("out"), b"ab".repeat(16));
    }
}
