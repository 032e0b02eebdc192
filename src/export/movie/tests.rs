use std::fs::File;
use std::io::{BufReader, Cursor};
use std::process::Command;

use glam::uvec2;
use image::AnimationDecoder;

use super::*;
use crate::export::pixels::{flatten, pixels};
use crate::export::read_image;
use crate::export::testing::{map_like, mean_error, names_in, paint};

const SIZE: UVec2 = uvec2(97, 65);
const SEA: [u8; 4] = [166, 206, 227, 255];

/// A block that crosses a still picture, pauses for a frame and changes colour.
fn frames(opaque: bool) -> Vec<Vec<u8>> {
    let backdrop = map_like(SIZE, opaque, 7);
    let frame = |(left, red): (u32, u8)| {
        let is_covered = |x, y| (left..left + 16).contains(&x) && (8..24).contains(&y);
        paint(
            SIZE,
            |x, y| if is_covered(x, y) { [red, 30, 40, 255] } else { pixels(&backdrop)[(y * SIZE.x + x) as usize] },
        )
    };
    [(80, 200), (64, 200), (64, 200), (40, 200), (10, 90), (0, 90)].map(frame).into()
}

fn options(opaque: bool) -> MovieOptions {
    MovieOptions { fps: 30.0, frames: 6, looped: opaque, opaque }
}

fn record(target: &Path, frames: &[Vec<u8>], options: &MovieOptions) {
    let format = Movie::check(target).unwrap();
    let mut movie = Movie::create(target, SIZE, options).unwrap();
    frames.iter().take(format.palette_samples() as usize).for_each(|frame| movie.sample(frame).unwrap());
    frames.iter().for_each(|frame| movie.write_frame(frame).unwrap());
    movie.finish().unwrap();
}

fn recorded(name: &str, frames: &[Vec<u8>], options: &MovieOptions) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    record(&folder.path().join(name), frames, options);
    assert_eq!(names_in(folder.path()), [name]);
    std::fs::read(folder.path().join(name)).unwrap()
}

fn run(program: &str, options: &str, path: &Path, more_options: &str) -> Vec<u8> {
    let mut command = Command::new(program);
    command.args(["-v", "error"]).args(options.split_whitespace()).arg(path).args(more_options.split_whitespace());
    let output = command.output().expect("the tests need ffmpeg");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn play(path: &Path, decoder: &str, frame_bytes: usize) -> Vec<Vec<u8>> {
    let bytes = run("ffmpeg", &format!("{decoder} -i"), path, "-vsync passthrough -f rawvideo -pix_fmt rgba -");
    bytes.chunks(frame_bytes).map(Vec::from).collect()
}

fn probe(path: &Path, entries: &str) -> String {
    String::from_utf8(run("ffprobe", &format!("-of csv=p=0 -show_entries {entries}"), path, "")).unwrap().trim().into()
}

#[test]
fn apng_returns_every_pixel_of_every_frame() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("map.apng");
    for opaque in [true, false] {
        let frames = frames(opaque);
        record(&path, &frames, &options(opaque));
        assert!(play(&path, "", frames[0].len()) == frames);
        let open = || BufReader::new(File::open(&path).unwrap());
        let control = png::Decoder::new(open()).read_info().unwrap().info().animation_control.unwrap();
        assert_eq!((control.num_frames, control.num_plays), (6, u32::from(!opaque)));
        for frame in image::codecs::png::PngDecoder::new(open()).unwrap().apng().unwrap().into_frames() {
            assert_eq!(frame.unwrap().delay().numer_denom_ms(), (100, 3));
        }
    }
}

#[test]
fn gif_keeps_flat_colours_exact_and_never_flickers() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("map.gif");
    for opaque in [true, false] {
        let frames = frames(opaque);
        record(&path, &frames, &options(opaque));
        let played = play(&path, "", frames[0].len());
        assert_eq!(played.len(), frames.len());
        let mut shown_for = std::collections::HashMap::new();
        for (wanted, shown) in pixels(&frames.concat()).iter().zip(pixels(&played.concat())) {
            assert_eq!(shown[3], if wanted[3] >= 128 { 255 } else { 0 });
            if wanted[3] >= 128 {
                assert!(mean_error(&wanted[..3], &shown[..3]) < 12.0, "{wanted:?} became {shown:?}");
                assert_eq!(shown_for.entry(*wanted).or_insert(*shown), shown);
            }
        }
        assert_eq!(shown_for[&SEA], SEA);
        assert_eq!(shown_for[&[90, 30, 40, 255]], [90, 30, 40, 255]);
    }
}

#[test]
fn gif_has_one_palette_and_the_right_length() {
    for (fps, looped, shown, ticks) in [(30.0, true, 6, 20), (60.0, false, 5, 10)] {
        let file = recorded("map.gif", &frames(true), &MovieOptions { fps, looped, ..options(true) });
        let mut decoder = ::gif::Decoder::new(Cursor::new(file)).unwrap();
        let mut delays = Vec::new();
        while let Some(frame) = decoder.read_next_frame().unwrap() {
            assert!(frame.palette.is_none());
            delays.push(frame.delay);
        }
        assert!((shown - 1..=shown).contains(&delays.len()), "{delays:?}");
        assert_eq!(delays.iter().sum::<u16>(), ticks);
        assert_eq!(decoder.repeat() == ::gif::Repeat::Infinite, looped);
    }
}

#[test]
fn a_gif_may_show_nothing_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("map.gif");
    let empty = paint(SIZE, |_, _| [0; 4]);
    record(&path, &vec![empty.clone(); 6], &options(false));
    let played = play(&path, "", empty.len());
    assert!(played.len() == 6 && pixels(&played.concat()).iter().all(|pixel| pixel[3] == 0));
}

#[test]
fn numbered_frames_get_their_folder() {
    let folder = tempfile::tempdir().unwrap();
    let frames = frames(false);
    record(&folder.path().join("new/frames/%03d.png"), &frames, &options(false));
    let folder = folder.path().join("new/frames");
    assert_eq!(names_in(&folder), ["000.png", "001.png", "002.png", "003.png", "004.png", "005.png"]);
    assert!(read_image(folder.join("004.png")).unwrap() == (SIZE, frames[4].clone()));
}

#[test]
fn mp4_is_padded_flattened_tagged_and_starts_fast() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("-i: 100%d 'a b'.mp4");
    let frames = frames(false);
    record(&path, &frames, &options(false));
    let stream = "stream=codec_name,width,height,pix_fmt,color_space,color_transfer,color_primaries,duration";
    assert_eq!(probe(&path, stream), "h264,98,66,yuv420p,bt709,bt709,bt709,0.200000");
    let played = play(&path, "", 98 * 66 * 4);
    assert_eq!(played.len(), frames.len());
    for (wanted, shown) in frames.iter().zip(played) {
        let shown = region::Region::whole(SIZE).crop(pixels(&shown), 98).into_flattened();
        assert!(mean_error(&flatten(wanted), &shown) < 3.0);
    }
    let file = std::fs::read(path).unwrap();
    let [index, data] = [b"moov", b"mdat"].map(|name| file.windows(4).position(|bytes| bytes == name).unwrap());
    assert!(index < data);
}

#[test]
fn webm_keeps_alpha_and_odd_sizes() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("map.webm");
    let frames = frames(false);
    record(&path, &frames, &options(false));
    assert_eq!(probe(&path, "stream=codec_name,width,height,color_space"), "vp9,97,65,bt709");
    // The decoder built into ffmpeg ignores alpha.
    let played = play(&path, "-c:v libvpx-vp9", frames[0].len());
    assert!(mean_error(&frames.concat(), &played.concat()) < 4.0);
}

#[test]
fn bytes_are_repeatable_on_any_number_of_threads() {
    for (extension, _) in MovieFormat::EXTENSIONS {
        let [one, three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| recorded(&format!("map.{extension}"), &frames(true), &options(true)))
        });
        assert!(one == three, "{extension}");
    }
}

#[test]
fn wrong_calls_are_refused_and_leave_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    for name in ["map.png", "map.avi", "%04d.bmp"] {
        assert!(matches!(Movie::check(&at(name)), Err(Error::Usage(_))), "{name}");
    }
    for (fps, frames) in [(0.0, 1), (f64::NAN, 1), (1e9, 1), (30.0, 0)] {
        let options = MovieOptions { fps, frames, ..options(true) };
        assert!(matches!(Movie::create(&at("map.gif"), SIZE, &options), Err(Error::Usage(_))));
    }
    let frame = &frames(true)[0];
    for (extension, _) in MovieFormat::EXTENSIONS {
        let name = format!("map.{extension}");
        assert!(matches!(Movie::create(&at("absent").join(&name), SIZE, &options(true)), Err(Error::File { .. })));
        let mut movie = Movie::create(&at(&name), SIZE, &options(true)).unwrap();
        assert!(movie.write_frame(&frame[4..]).is_err());
        movie.write_frame(frame).unwrap();
        assert!(movie.sample(frame).is_err());
        assert!(movie.finish().is_err());
    }
    assert!(names_in(folder.path()).is_empty());
}
