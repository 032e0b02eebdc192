//! A pack in the window.

use super::pixels::{CARD, area, shows};
use super::{MIDDLE, SIZE, desktop_with_square};

#[test]
fn a_pack_arrives_by_itself_and_can_be_picked() {
    let mut desktop = desktop_with_square();
    assert!(desktop.terrella("pack square.geojson -o square.terrella").output().unwrap().status.success());
    let options = format!("--fill red --base none --graticule none --projection globe --center 0,0 --zoom 3 {SIZE}");
    let expected = desktop.render(&format!("square.geojson {options}"));
    desktop.view(&format!("square.terrella {options}"));
    desktop.wait_to_see("the square", |window| shows(window, &expected));
    desktop.click(MIDDLE);
    desktop.park_pointer();
    desktop.wait_to_see("its attributes", |window| area(window, CARD) > 8000);
}
