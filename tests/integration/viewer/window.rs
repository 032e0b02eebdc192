//! The window's life: starting, resizing, idling, losing its device and ending.

use super::desktop::{Desktop, eventually};
use super::pixels::{GREEN, RED, WARNING, area, has_text, is_at, shows};
use super::{GLOBE, MIDDLE, SIZE, SQUARE, desktop_with_square, viewing_square, wait_for_square};

#[test]
fn the_bare_command_shows_the_earth_and_quits_quietly() {
    let mut desktop = Desktop::new();
    desktop.launch(desktop.terrella(""));
    let earth = "builtin:earth builtin:countries -p globe --center 15,20 --background '#0b0e14' --size 1000x720";
    let earth = desktop.render(&format!("{earth} --graticule none"));
    desktop.wait_to_see("the Earth", |window| window.dimensions() == (1280, 720) && shows(window, &earth));
    desktop.xdotool("key ctrl+q");
    assert!(eventually(|| desktop.exit_status()).is_some_and(|status| status.success()));
    assert_eq!(desktop.stderr(), "");
}

#[test]
fn the_map_follows_the_windows_size_and_comes_back_from_hiding() {
    let mut desktop = viewing_square(GLOBE);
    // A narrow window has no panel.
    for (window, middle) in [("1000 500", [360, 250]), ("300 200", [150, 100])] {
        desktop.xdotool(&format!("windowsize WINDOW {window}"));
        desktop.wait_to_see("the square in the new middle", |window| is_at(window, RED, middle));
    }
    desktop
        .xdotool("windowsize WINDOW 1 1 windowunmap --sync WINDOW windowsize WINDOW 760 600 windowmap --sync WINDOW");
    wait_for_square(&mut desktop, GLOBE);
}

#[test]
fn a_dense_screen_gets_more_pixels_and_wider_strokes() {
    let mut desktop = desktop_with_square();
    let arguments = format!("{SQUARE} --stroke black --stroke-width 2 {GLOBE} --size 300x400");
    let mut command = desktop.terrella(&format!("view {arguments}"));
    command.env("WINIT_X11_SCALE_FACTOR", "2");
    desktop.launch(command);
    let expected = desktop.render(&format!("{arguments} --scale 2"));
    desktop.wait_to_see("the map at twice the size", |window| shows(window, &expected));
    desktop.xdotool("mousemove 300 400 mousedown 1 mousemove 400 330");
    desktop.wait_to_see("the square under the pointer", |window| is_at(window, RED, [400, 330]));
}

#[test]
fn an_idle_window_draws_nothing() {
    const QUIET_LOOKS: u32 = 30;
    let mut desktop = desktop_with_square();
    desktop.write("watched.toml", "projection = 'globe'");
    desktop.view(&format!("watched.toml {SQUARE} {SIZE} --center 0,0"));
    desktop.xdotool("mousemove 200 200 key plus");
    let mut quiet_looks = 0;
    desktop.wait_until("a scribble last", |desktop| {
        let window = desktop.screenshot()?;
        quiet_looks = if area(&window, GREEN) > 0 && is_at(&window, RED, MIDDLE) { quiet_looks + 1 } else { 0 };
        if quiet_looks == 0 {
            desktop.scribble(GREEN);
        }
        (quiet_looks == QUIET_LOOKS).then_some(())
    });
    desktop.xdotool("key minus");
    desktop.wait_to_see("a frame wipe the scribble away", |window| area(window, GREEN) == 0);
}

#[test]
fn a_destroyed_device_is_replaced() {
    let mut desktop = viewing_square(GLOBE);
    for (key, zoom) in [("minus", 0.5), ("plus", 1.0)] {
        desktop.xdotool("key ctrl+shift+r");
        desktop.wait_to_see("a note over the map", |window| has_text(window, WARNING) && is_at(window, RED, MIDDLE));
        desktop.xdotool(&format!("key Escape {key} {key}"));
        wait_for_square(&mut desktop, &format!("{GLOBE} --zoom {zoom}"));
    }
    assert!(desktop.stderr().contains("was lost") && !desktop.stderr().contains("panicked"), "{}", desktop.stderr());
}

#[test]
fn the_benchmark_prints_a_rate_only_for_a_whole_scene() {
    let desktop = desktop_with_square();
    let output = desktop.terrella("view missing.csv --benchmark 3").output().unwrap();
    assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0));
    let output = desktop.terrella(&format!("view {SQUARE} {SIZE} --benchmark 3")).output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let (rate, rest) = printed.split_once(" frames a second: ").unwrap();
    assert!(rate.parse::<f64>().is_ok_and(f64::is_finite) && rest.starts_with("3 frames of 760x600"), "{printed}");
}

#[test]
fn options_that_make_no_sense_are_a_wrong_call() {
    let desktop = Desktop::new();
    let output = desktop.terrella("view --zoom 2 --bbox 0,0,1,1").output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("only one of"));
}

#[test]
fn with_no_display_the_error_points_to_render() {
    let mut command = std::process::Command::new(crate::support::BINARY);
    let output =
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET").output().unwrap();
    let error = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1));
    assert!(error.contains("no display") && error.contains("terrella render"), "{error}");
}
