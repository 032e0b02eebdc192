//! The real window on a virtual display, with real pointer and key events, judged by its pixels.

#![cfg(all(feature = "viewer", target_os = "linux"))]

mod desktop;
mod files;
mod gestures;
mod packs;
mod pixels;
mod transfer;
mod window;

use self::desktop::Desktop;

/// The map's size in most tests. The panel is to its right.
const SIZE: &str = "--size 480x600";
const MIDDLE: [u32; 2] = [240, 300];
const GLOBE: &str = "--projection globe --center 0,0";
/// A red square on 0°, 0° and nothing else, so that its pixels show where the map is.
const SQUARE: &str = "square.geojson --fill red --stroke none --base none --graticule none";

/// A square of 8° on a place, as GeoJSON.
fn square(lon: f64, lat: f64) -> String {
    let ring = [[-4.0, -4.0], [4.0, -4.0], [4.0, 4.0], [-4.0, 4.0], [-4.0, -4.0]].map(|[x, y]| [lon + x, lat + y]);
    let geometry = serde_json::json!({ "type": "Polygon", "coordinates": [ring] });
    serde_json::json!({ "type": "Feature", "properties": { "name": "Null Island" }, "geometry": geometry }).to_string()
}

fn desktop_with_square() -> Desktop {
    let desktop = Desktop::new();
    desktop.write("square.geojson", &square(0.0, 0.0));
    desktop
}

/// A window on the square, which is in the middle of it.
fn viewing_square(framing: &str) -> Desktop {
    let mut desktop = desktop_with_square();
    desktop.view(&format!("{SQUARE} {SIZE} {framing}"));
    desktop.wait_to_see("the square in the middle", |window| pixels::is_at(window, pixels::RED, MIDDLE));
    desktop
}

/// Waits for the window to show the square as `render` draws it.
#[track_caller]
fn wait_for_square(desktop: &mut Desktop, framing: &str) {
    let expected = desktop.render(&format!("{SQUARE} {SIZE} {framing}"));
    desktop.wait_to_see(framing, |window| pixels::shows(window, &expected));
}

/// Waits for a dialog, and types over the name that it offers.
fn answer(desktop: &mut Desktop, text: &str) {
    desktop.wait_to_see("a dialog with its field in focus", |window| {
        pixels::area(window, pixels::CARD) > 30_000 && pixels::has_focused_field(window, 220..540)
    });
    desktop.xdotool(&format!("type '{text}'"));
    desktop.xdotool("key Return");
}

#[test]
fn a_large_plot_is_made_in_full_once_the_map_is_at_rest() {
    let mut desktop = Desktop::new();
    // Too many to plot while the map moves, and the one that is alone would not be in a sample.
    desktop.write("points.csv", &format!("lon,lat\n30,20\n{}", "0,0\n".repeat(420_000)));
    let scene = format!("points.csv --plot scatter --radius 9 --fill red --base none --graticule none {SIZE} {GLOBE}");
    let expected = desktop.render(&scene);
    desktop.view(&scene);
    desktop.wait_to_see("both discs", |window| pixels::shows(window, &expected));
}
