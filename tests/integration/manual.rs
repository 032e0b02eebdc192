//! Help, man pages and completions.

use crate::support::*;

fn printed(folder: &Folder, arguments: &str) -> String {
    String::from_utf8(folder.ok(arguments)).unwrap()
}

fn commands(folder: &Folder) -> Vec<String> {
    let help = printed(folder, "-h");
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let names: Vec<_> = names.filter(|name| !["", "help"].contains(name)).map(str::to_owned).collect();
    assert!(names.len() > 10, "{help}");
    names
}

#[test]
fn every_command_has_examples_whose_options_exist() {
    let folder = Folder::new();
    for name in commands(&folder).into_iter().chain([String::new()]) {
        let help = printed(&folder, &format!("{name} --help"));
        let (_, examples) = help.split_once("Examples:\n").unwrap_or_else(|| panic!("`{name}` has no examples"));
        assert!(examples.contains(&format!("terrella {name}")));
        for example in examples.replace("\\\n", " ").lines().filter_map(|line| line.strip_prefix("  terrella ")) {
            let words =
                shlex::split(example).unwrap().into_iter().take_while(|word| !["|", "<", ">"].contains(&&**word));
            // Arguments are checked as far as `--help`, which then keeps the command from running.
            let output = folder.command("").args(words).arg("--help").output().unwrap();
            assert!(output.status.success(), "{example}: {}", String::from_utf8_lossy(&output.stderr));
        }
    }
}

#[test]
fn every_command_has_a_man_page_and_is_completed() {
    let folder = Folder::new();
    folder.ok("man -o pages");
    assert_eq!(printed(&folder, "man").as_bytes(), folder.read("pages/terrella.1"));
    let scripts = ["bash", "zsh", "fish", "powershell"].map(|shell| printed(&folder, &format!("completions {shell}")));
    for name in commands(&folder) {
        let page = String::from_utf8(folder.read(&format!("pages/terrella-{name}.1"))).unwrap();
        assert!(page.contains(&format!(".TH terrella-{name} 1")) && page.contains(".SH EXAMPLES\n.nf\n"), "{page}");
        assert!(scripts.iter().all(|script| script.contains(&name) && script.contains("stroke-width")));
    }
}
