//! The pointer, the keys and the panel.

use super::pixels::{ACCENT, CARD, GREEN, RED, area, has_focused_field, has_text, is_at, shows};
use super::{GLOBE, MIDDLE, SIZE, SQUARE, answer, desktop_with_square, viewing_square, wait_for_square};

/// Where the panel's controls are, beside a map of `SIZE`.
const FIRST_PROJECTION: [u32; 2] = [600, 108];
const MORPH_SLIDER_START: [u32; 2] = [496, 316];
const FIRST_LAYER_NAME: [u32; 2] = [600, 470];
const FILL_SWATCH: [u32; 2] = [585, 498];
const FILL_NAME: [u32; 2] = [660, 498];
const FIRST_LAYER_LOWER: [u32; 2] = [733, 470];
const FIRST_LAYER_CHECKBOX: [u32; 2] = [501, 468];

#[test]
fn a_drag_keeps_the_grabbed_place_under_the_pointer() {
    for framing in [GLOBE, "--projection robinson --center 0,0 --zoom 2", "--projection mercator --bbox -30,-30,30,30"]
    {
        let mut desktop = viewing_square(framing);
        desktop.xdotool("mousemove 240 300 mousedown 1 mousemove 280 290 mousemove 330 230");
        desktop.wait_to_see("the square under the pointer", |window| is_at(window, RED, [330, 230]));
        desktop.xdotool("mousemove 170 340");
        desktop.wait_to_see("the square follow the pointer", |window| is_at(window, RED, [170, 340]));
        desktop.xdotool("mouseup 1 key Home");
        desktop.park_pointer();
        wait_for_square(&mut desktop, framing);
    }
}

#[test]
fn the_wheel_zooms_at_the_pointer() {
    let mut desktop = viewing_square(GLOBE);
    desktop.xdotool("mousemove 240 300 mousedown 1 mousemove 300 250");
    let before = desktop.wait_to_see("the square off centre", |window| is_at(window, RED, [300, 250]));
    desktop.xdotool("click --repeat 6 --delay 1 4");
    desktop.wait_to_see("the square over four times as wide, in the same place", |window| {
        area(window, RED) > 16 * area(&before, RED) && is_at(window, RED, [300, 250])
    });
}

#[test]
fn keys_zoom_roll_and_spin() {
    let mut desktop = viewing_square(GLOBE);
    desktop.xdotool("key plus plus q q q");
    wait_for_square(&mut desktop, "--projection globe --center 0,0,15 --zoom 2");
    desktop.xdotool("key n");
    wait_for_square(&mut desktop, "--projection globe --center 0,0 --zoom 2");
    desktop.xdotool("key space");
    desktop.wait_to_see("the square go east", |window| {
        window.enumerate_pixels().any(|(x, y, pixel)| x > MIDDLE[0] + 60 && y == MIDDLE[1] && pixel.0[..3] == RED)
    });
}

#[test]
fn keys_morph_to_the_next_projection_and_part_way_back() {
    let mut desktop = viewing_square(GLOBE);
    desktop.xdotool("key bracketright");
    wait_for_square(&mut desktop, "--projection equal-earth --center 0,0");
    assert!(desktop.title().contains("Equal Earth"));

    let [flat, globe] = ["--fit world", GLOBE].map(|framing| desktop.render(&format!("{SQUARE} {SIZE} {framing}")));
    desktop.xdotool("key --repeat 8 comma");
    desktop.wait_to_see("a map between the two", |window| {
        (area(&flat, RED) * 2..area(&globe, RED) * 2 / 3).contains(&area(window, RED))
    });
}

#[test]
fn the_panel_searches_morphs_and_hides_layers() {
    let mut desktop = viewing_square(GLOBE);
    desktop.xdotool("key slash");
    desktop.wait_to_see("the search box take the keyboard", |window| has_focused_field(window, 510..730));
    desktop.xdotool("type mollw");
    desktop.wait_to_see("a shorter list", |window| {
        (200..255).all(|y| (494..740).all(|x| window.get_pixel(x, y) == window.get_pixel(482, y)))
    });
    desktop.click(FIRST_PROJECTION);
    wait_for_square(&mut desktop, "--projection mollweide --center 0,0");

    let [x, y] = MORPH_SLIDER_START;
    desktop.xdotool(&format!("mousemove {x} {y} mousedown 1"));
    wait_for_square(&mut desktop, GLOBE);
    desktop.xdotool("mouseup 1");
    desktop.click(FIRST_LAYER_CHECKBOX);
    desktop.wait_to_see("no square", |window| area(window, RED) == 0);
}

#[test]
fn the_panel_restyles_a_layer() {
    let mut desktop = viewing_square(GLOBE);
    desktop.click(FIRST_LAYER_NAME);
    desktop.wait_to_see("the fill's swatch", |window| window.get_pixel(FILL_SWATCH[0], FILL_SWATCH[1]).0[..3] == RED);
    desktop.click(FILL_NAME);
    desktop.wait_to_see("the fill's name take the keyboard", |window| has_focused_field(window, 630..690));
    desktop.xdotool("key ctrl+a type lime");
    wait_for_square(&mut desktop, &format!("{GLOBE} --fill lime"));
}

#[test]
fn the_panel_reorders_layers_and_the_command_then_needs_a_scene() {
    let mut desktop = desktop_with_square();
    let layer = |fill| format!("[[layer]]\ninput = 'square.geojson'\nfill = '{fill}'\n");
    desktop.write("two.toml", &(layer("lime") + &layer("red")));
    desktop.view(&format!("two.toml {SIZE} {GLOBE}"));
    desktop.wait_to_see("red on top", |window| is_at(window, RED, MIDDLE) && area(window, GREEN) == 0);
    desktop.click(FIRST_LAYER_LOWER);
    desktop.wait_to_see("green on top", |window| is_at(window, GREEN, MIDDLE) && area(window, RED) == 0);

    desktop.xdotool("key ctrl+c");
    answer(&mut desktop, "reordered");
    assert!(desktop.paste().ends_with("reordered.toml -o map.png"));
    assert!(is_at(&desktop.render("reordered.toml"), GREEN, MIDDLE));
}

#[test]
fn a_click_shows_a_features_attributes() {
    let mut desktop = viewing_square(GLOBE);
    desktop.click(MIDDLE);
    desktop.park_pointer();
    desktop.wait_to_see("a card", |window| area(window, CARD) > 8000 && has_text(window, ACCENT));
    desktop.click([350, 380]);
    desktop.park_pointer();
    wait_for_square(&mut desktop, GLOBE);
}

#[test]
fn the_coordinates_follow_the_pointer() {
    let mut desktop = viewing_square(GLOBE);
    desktop.xdotool("mousemove 200 200");
    let first = desktop.wait_to_see("coordinates", |window| area(window, CARD) > 1000);
    let first = terrella::image::imageops::crop_imm(&first, 0, 0, 480, 600).to_image();
    desktop.xdotool("mousemove 300 400");
    desktop.wait_to_see("other coordinates", |window| area(window, CARD) > 1000 && !shows(window, &first));
    desktop.xdotool("mousemove 5 5");
    wait_for_square(&mut desktop, GLOBE);
}

#[test]
fn the_help_opens_and_closes() {
    let mut desktop = viewing_square(GLOBE);
    desktop.xdotool("key h");
    desktop.wait_to_see("the help", |window| area(window, CARD) > 100_000 && has_text(window, ACCENT));
    desktop.xdotool("key Escape");
    wait_for_square(&mut desktop, GLOBE);
}
