//! Files that come in, and views that go out.

use terrella::image::imageops::{FilterType, resize};

use super::desktop::{Desktop, read_image};
use super::pixels::{ERROR, GREEN, RED, WARNING, area, has_text, is_at, shows};
use super::{GLOBE, MIDDLE, SIZE, SQUARE, answer, desktop_with_square, square, viewing_square};

fn scene(fill: &str) -> String {
    format!("projection = 'globe'\ncenter = [0, 0]\n[[layer]]\ninput = 'square.geojson'\nfill = '{fill}'\n")
}

/// Drags the square off centre and zooms, so that the view is none that the arguments gave.
fn wander(desktop: &mut Desktop) {
    let before = area(&desktop.screenshot().unwrap(), RED);
    desktop.xdotool("mousemove 240 300 mousedown 1 mousemove 290 260");
    desktop.wait_to_see("the square off centre", |window| is_at(window, RED, [290, 260]));
    // By the time that the zoom has eased in, the pointer has rested, and letting go is no throw.
    desktop.xdotool("click --repeat 3 --delay 1 4");
    desktop.wait_to_see("a larger square", |window| area(window, RED) > before * 7 / 2);
    desktop.xdotool("mouseup 1");
    desktop.park_pointer();
}

#[test]
fn a_saved_scene_file_is_read_again_and_a_broken_one_is_survived() {
    let mut desktop = desktop_with_square();
    desktop.write("scene.toml", &scene("red"));
    desktop.view(&format!("scene.toml {SIZE}"));
    desktop.wait_to_see("the square", |window| is_at(window, RED, MIDDLE));
    wander(&mut desktop);

    desktop.write("scene.toml", "projection = 'glob'");
    desktop.wait_to_see("an error over the old map", |window| has_text(window, ERROR) && area(window, RED) > 0);
    assert!(desktop.stderr().contains("scene.toml: line 1"));
    desktop.write("scene.toml", &scene("lime"));
    desktop.wait_to_see("a green square where the red one was left", |window| {
        is_at(window, GREEN, [290, 260]) && !has_text(window, ERROR)
    });
}

#[test]
fn a_bad_input_shows_its_error_beside_the_good_ones() {
    let mut desktop = desktop_with_square();
    desktop.write("bad.geojson", "{\"type\": ");
    desktop.view(&format!("bad.geojson missing.csv {SQUARE} {SIZE} {GLOBE}"));
    desktop.wait_to_see("the square and an error", |window| is_at(window, RED, MIDDLE) && has_text(window, ERROR));
    assert!(desktop.stderr().contains("bad.geojson") && desktop.stderr().contains("missing.csv"));
}

#[test]
fn a_damaged_record_is_set_aside_with_a_note() {
    let mut desktop = Desktop::new();
    desktop.write("towns.csv", "lon,lat\n0,0\n10,95\n");
    desktop.view(&format!("towns.csv --fill red --radius 9 {SIZE} {GLOBE}"));
    desktop.wait_to_see("a town and a note", |window| is_at(window, RED, MIDDLE) && has_text(window, WARNING));
    assert!(desktop.stderr().contains("set aside"));
}

#[test]
fn a_dropped_file_is_added_and_framed_and_a_bad_one_is_reported() {
    let mut desktop = viewing_square(GLOBE);
    desktop.write("bad.geojson", "[");
    desktop.drop_file("bad.geojson");
    let before = desktop.wait_to_see("an error", |window| has_text(window, ERROR) && is_at(window, RED, MIDDLE));
    desktop.write("far.geojson", &square(150.0, 0.0));
    desktop.drop_file("far.geojson");
    desktop.xdotool("key Escape");
    desktop.wait_to_see("the new square, from close by", |window| {
        is_at(window, RED, MIDDLE) && area(window, RED) > 50 * area(&before, RED)
    });
}

#[test]
fn the_command_the_scene_and_the_image_are_what_is_on_screen() {
    let close_up = "--projection mercator --bbox -0.4,-0.4,0.4,0.4";
    for (framing, input) in [(GLOBE, square(0.0, 0.0)), (close_up, square(0.0, 0.0).replace("4.0", "0.05"))] {
        let mut desktop = Desktop::new();
        desktop.write("it's $a square.geojson", &input);
        desktop.view(&format!("\"it's \\$a square.geojson\" --fill red {SIZE} {framing}"));
        desktop.wait_to_see("the square", |window| is_at(window, RED, MIDDLE));
        wander(&mut desktop);

        desktop.xdotool("key ctrl+c");
        let command = desktop.paste();
        let arguments = command.strip_prefix("terrella render").and_then(|rest| rest.strip_suffix("-o map.png"));
        let commanded = desktop.render(arguments.unwrap());
        assert_eq!(commanded.dimensions(), (480, 600));
        desktop.xdotool("key Escape");
        desktop.wait_to_see(&command, |window| shows(window, &commanded));

        desktop.xdotool("key ctrl+s");
        answer(&mut desktop, "saved");
        desktop.wait_until("the scene file", |desktop| desktop.path("saved.toml").exists().then_some(()));
        assert_eq!(desktop.render("saved.toml"), commanded);

        desktop.wait_to_see("the dialog go", |window| window.get_pixel(0, 0) == commanded.get_pixel(0, 0));
        desktop.xdotool("key ctrl+e");
        answer(&mut desktop, "large.png");
        desktop.wait_until("the image", |desktop| desktop.path("large.png").exists().then_some(()));
        let large = read_image(&desktop.path("large.png"));
        assert_eq!(large.dimensions(), (960, 1200));
        assert!(is_at(&resize(&large, 480, 600, FilterType::Triangle), RED, [290, 260]));
        assert!(shows(&large, &desktop.render("saved.toml --scale 2")));
    }
}

#[test]
fn no_file_is_replaced_unasked_and_no_input_at_all() {
    let mut desktop = desktop_with_square();
    desktop.write("scene.toml", &scene("red"));
    desktop.write("mine.toml", "precious");
    desktop.view(&format!("scene.toml {SIZE}"));
    for (name, color) in [("scene.toml", ERROR), ("mine.toml", WARNING)] {
        desktop.wait_to_see("the square", |window| is_at(window, RED, MIDDLE));
        let before = std::fs::read(desktop.path(name)).unwrap();
        desktop.xdotool("key ctrl+s");
        answer(&mut desktop, name);
        desktop.wait_to_see("an objection", |window| has_text(window, color));
        assert_eq!(std::fs::read(desktop.path(name)).unwrap(), before);
        desktop.xdotool("key Escape");
    }
}
