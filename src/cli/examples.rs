//! The examples at the end of each command's help.

/// By command. The program's own come first.
const EXAMPLES: &[(&str, &[&str])] = &[
    (
        "terrella",
        &[
            "terrella view rivers.shp",
            "terrella render -o world.png",
            "terrella render countries.shp --projection robinson --center 150 -o map.png",
            "terrella animate --morph globe,equal-earth,mercator --spin 360 -o morph.gif",
            "terrella tiles imagery/*.tif --zoom 0-12 -o imagery.pmtiles",
        ],
    ),
    ("view", &["terrella view builtin:earth rivers.shp --projection globe", "terrella view map.toml"]),
    (
        "render",
        &[
            "terrella render builtin:earth countries.shp --projection robinson --center 150 -o map.png",
            "terrella render builtin:countries --join gdp.csv --color-by 2023 --title GDP -o gdp.pdf",
            "terrella render rivers.gpkg --bbox 5,45,11,48 --label name -o alps.svg",
            "terrella render earth.tif borders.shp --bare --size 46000x23000 -o world.tif",
        ],
    ),
    (
        "animate",
        &[
            "terrella animate builtin:earth --projection globe --spin 360 -o spin.mp4",
            "terrella animate --morph globe,equal-earth,mercator -o morph.gif",
            "terrella animate tour.toml -o frames/%04d.png",
        ],
    ),
    (
        "tiles",
        &[
            "terrella tiles imagery/*.tif -o imagery.pmtiles",
            "terrella tiles countries.shp --fill tan --zoom 0-7 -o tiles",
        ],
    ),
    (
        "pack",
        &[
            "terrella pack buildings/*.shp -o buildings.terrella",
            "terrella pack north.gpkg south.fgb --merge-by id --fields id,height -o all.terrella",
        ],
    ),
    (
        "count",
        &[
            "terrella count fires.csv --by builtin:countries --key name -o fires.geojson",
            "terrella count fires.csv --zoom 0-10 --time acq_date --period week -o fires.parquet",
        ],
    ),
    ("trend", &["terrella trend ndvi/*.tif -o trend.tif"]),
    (
        "worker",
        &[
            "terrella worker --queue nats://queue.example",
            "terrella worker --queue tls://queue.example --stage store --workers 32",
        ],
    ),
    ("task", &["terrella tiles earth.tif -o tiles --queue - | terrella task", "terrella task --workers 1 < tasks.txt"]),
    ("status", &["terrella status --queue nats://queue.example"]),
    (
        "project",
        &[
            "terrella project --projection robinson --center 150 < places.txt",
            "terrella project --projection EPSG:3857 --inverse < metres.txt",
        ],
    ),
    ("projections", &["terrella projections --json", "terrella projections -o catalogue.png"]),
    ("info", &["terrella info roads.gpkg#motorways", "terrella info scene.tif --json"]),
    ("doctor", &["terrella doctor --adapter software"]),
    ("diff", &["terrella diff expected.png map.png --max-pixels 20"]),
    ("schema", &["terrella schema > scene.schema.json"]),
    (
        "completions",
        &[
            "terrella completions bash > ~/.local/share/bash-completion/completions/terrella",
            "terrella completions fish > ~/.config/fish/completions/terrella.fish",
        ],
    ),
    ("man", &["terrella man | man -l -", "terrella man -o ~/.local/share/man/man1"]),
];

/// Adds examples to the help of a command and of those beneath it, after any text that ends it already.
pub fn added_to(command: clap::Command) -> clap::Command {
    let command = command.mut_subcommands(added_to);
    let Some((_, examples)) = EXAMPLES.iter().find(|(name, _)| *name == command.get_name()) else { return command };
    let notes = command.get_after_help().map_or_else(String::new, |notes| format!("{notes}\n\n"));
    command.after_help(format!("{notes}Examples:\n  {}", examples.join("\n  ")))
}
