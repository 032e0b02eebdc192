//! Images that are drawn in many blocks and written as they come.

use terrella::export::read_image;

use crate::support::*;

const METRES_A_PIXEL: i32 = 500;

#[test]
fn a_wide_image_has_no_seam_between_blocks_or_strips() {
    let folder = Folder::new();
    // The coast of Cameroon crosses the corner of four blocks and of four tiles, at pixel (8192, 256).
    let render = |name: &str, [left, top]: [i32; 2], [width, height]: [i32; 2]| {
        let [x, y] = [1_060_000 + (left - 8192) * METRES_A_PIXEL, 500_000 - (top - 256) * METRES_A_PIXEL];
        let extent = format!("{x},{},{},{y}", y - height * METRES_A_PIXEL, x + width * METRES_A_PIXEL);
        folder.ok(&format!(
            "render builtin:earth builtin:countries --bare --fill #ff800060 --stroke black --stroke-width 3 \
             --projection eqc --extent={extent} --size {width}x{height} -o {name}"
        ));
        read_image(folder.path(name)).unwrap().1
    };
    let wide = render("wide.tif", [0, 0], [8400, 400]);
    assert!(wide == render("wide.png", [0, 0], [8400, 400]));

    // This part is one block, however it is drawn.
    let part = render("part.png", [8000, 100], [400, 300]);
    let same_part = wide.chunks(4 * 8400).skip(100).flat_map(|row| &row[4 * 8000..]);
    let worst = part.iter().zip(same_part).map(|(a, b)| a.abs_diff(*b)).max().unwrap();
    // As in the renderer's own test of blocks: each rounds positions from its own corner.
    assert!(worst <= 6, "a channel differs by {worst}");
    let is_stroke = |(x, y): (usize, usize)| part[4 * (400 * y + x)..][..3] == [0; 3];
    assert!((0..400).map(|x| (x, 156)).any(is_stroke) && (0..300).map(|y| (192, y)).any(is_stroke));

    let tiff = tiff_reader::TiffFile::open(folder.path("wide.tif")).unwrap();
    assert!(tiff.ifds().iter().map(|image| image.width()).eq([8400, 4200, 2100, 1050, 525, 263, 132]));
}
