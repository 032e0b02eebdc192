//! `terrella completions` and `terrella man`.

use std::io::Write;
use std::path::PathBuf;

use clap::builder::Resettable;
use clap_mangen::Man;
use terrella::storage::write_whole;
use terrella::{Error, Result};

#[derive(clap::Args)]
pub struct Completions {
    /// The shell that will read the script
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self, mut command: clap::Command) -> Result<()> {
        // The library panics if a write fails, as one to a closed pipe does.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "terrella", &mut script);
        super::written(std::io::stdout().write_all(&script))
    }
}

#[derive(clap::Args)]
pub struct Pages {
    /// Write terrella.1, and a page for each command, into this folder
    #[arg(long, short, value_name = "FOLDER")]
    output: Option<PathBuf>,
}

impl Pages {
    pub fn run(self, command: clap::Command) -> Result<()> {
        let mut command = command.disable_help_subcommand(true);
        command.build();
        let Some(folder) = self.output else { return super::written(std::io::stdout().write_all(&page(&command)?.1)) };
        std::fs::create_dir_all(&folder)
            .map_err(|cause| Error::File { path: folder.clone(), cause: cause.to_string() })?;
        for command in command.get_subcommands().filter(|command| !command.is_hide_set()).chain([&command]) {
            let (name, roff) = page(command)?;
            write_whole(folder.join(name), roff)?;
        }
        Ok(())
    }
}

/// The name and text of a command's page. The library would run its examples together into one paragraph.
fn page(command: &clap::Command) -> Result<(String, Vec<u8>)> {
    let man = Man::new(command.clone().after_help(Resettable::Reset));
    let man = man.source(concat!("terrella ", env!("CARGO_PKG_VERSION")));
    let mut roff = Vec::new();
    super::written(man.render(&mut roff))?;
    let ending = command.get_after_help().map_or_else(String::new, ToString::to_string);
    let (notes, examples) = ending.split_once("Examples:\n").unwrap_or((&ending, ""));
    for (heading, text) in [("NOTES", notes), ("EXAMPLES\n.nf", examples)] {
        let line = |line: &str| {
            format!("\\&{}\n", line.trim().replace('\\', "\\e").replace('-', "\\-").replace('\'', "\\(aq"))
        };
        if !text.trim().is_empty() {
            roff.extend(format!(".SH {heading}\n{}", text.trim().lines().map(line).collect::<String>()).bytes());
        }
    }
    Ok((man.get_filename(), roff))
}
