//! What is on screen as a scene, a command or an image.

use std::path::Path;

use glam::UVec2;

use super::camera::Pose;
use crate::render::{Coat, LONGEST_SIDE};
use crate::scene::{Framing, Size};
use crate::{Drawing, Error, Map, Result, Scene};

/// The scene that `render` draws as the window does, where strokes are multiplied by `scale`.
pub fn scene(map: &Map, pose: &Pose, scale: f64) -> Scene {
    let size = (pose.view().size().as_dvec2() / scale).round().as_uvec2().max(UVec2::ONE);
    let size = Some(Size { width: size.x, height: Some(size.y) });
    let framing = Framing { size, scale: (scale != 1.0).then_some(scale), ..pose.framing() };
    Scene { framing, ..map.scene().clone() }
}

/// The `render` command for a scene of this map, unless only a scene file can say it.
pub fn command(map: &Map, scene: &Scene) -> Option<String> {
    // A command leaves hidden layers out, which can change the base map and the others' default colours.
    let mut shown = scene.clone();
    shown.layers.retain(|layer| !layer.hidden);
    if shown.layers.is_empty() || !are_alike(&map.updated(&shown).ok()?.drawing(), &map.updated(scene).ok()?.drawing())
    {
        return None;
    }
    if shown.layers.iter().all(|layer| layer.input.path().is_none()) {
        shown.reading.skip_bad = None;
    }
    command_with(&shown.arguments()?)
}

/// The `render` command for a scene file.
pub fn command_for_file(path: &Path) -> Option<String> {
    command_with(&[std::path::absolute(path).ok()?.to_str()?.into()])
}

fn command_with(arguments: &[String]) -> Option<String> {
    // Only an option's value needs quotes, and it reads better so.
    let quoted = |argument: &String| match argument.split_once('=').filter(|(name, _)| is_option(name)) {
        Some((name, value)) => Some(format!("{name}={}", shlex::try_quote(value).ok()?)),
        None => Some(shlex::try_quote(argument).ok()?.into_owned()),
    };
    let words: Vec<_> = arguments.iter().map(quoted).collect::<Option<_>>()?;
    Some(format!("terrella render {} -o {}", words.join(" "), unused_name("map", "png")))
}

fn is_option(word: &str) -> bool {
    word.starts_with("--") && word.bytes().all(|byte| byte == b'-' || byte.is_ascii_lowercase())
}

fn are_alike(a: &Drawing, b: &Drawing) -> bool {
    let look = |coat: &Coat| match coat {
        Coat::Sphere(brush) | Coat::Edges(_, brush) | Coat::Markers(_, brush, _) | Coat::Symbols(_, brush, _) => {
            Some(*brush)
        }
        Coat::Rasters(..) | Coat::Styled(..) | Coat::Painting(..) | Coat::Streamed(_) | Coat::Annotation(_) => None,
    };
    a.coats.iter().map(look).eq(b.coats.iter().map(look))
}

/// A name that no file in the working folder has.
pub fn unused_name(stem: &str, extension: &str) -> String {
    let numbered = (2..).map(|number| format!("{stem}-{number}.{extension}"));
    let mut names = [format!("{stem}.{extension}")].into_iter().chain(numbered);
    names.find(|name| !Path::new(name).exists()).unwrap_or_default()
}

/// The pixels that `W` or `WxH` means. A width alone keeps the shape of the window's map.
pub fn image_size(text: &str, window: UVec2) -> Result<UVec2> {
    let Size { width, height } = text.parse()?;
    let suited = (f64::from(width) * f64::from(window.y) / f64::from(window.x)).round().max(1.0);
    match height.unwrap_or(suited as u32) {
        height if height <= LONGEST_SIDE => Ok(UVec2::new(width, height)),
        _ => Err(Error::Usage(format!("a side may be up to {LONGEST_SIDE} pixels"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_reads_a_command_back_word_for_word() {
        let arguments = ["it's $(here) `now`;.csv", "a=b c.shp", "--lon=x \"1\" !*", "--projection=+proj=merc +R=1"];
        let command = command_with(&arguments.map(String::from)).unwrap();
        assert_eq!(shlex::split(&command).unwrap()[2..6], arguments);
    }

    #[test]
    fn a_width_alone_keeps_the_windows_shape() {
        let window = UVec2::new(1000, 500);
        assert_eq!(image_size("4000", window).unwrap(), UVec2::new(4000, 2000));
        assert_eq!(image_size("300x900", window).unwrap(), UVec2::new(300, 900));
        assert!(image_size("0", window).is_err());
        assert!(image_size("131072", UVec2::new(100, 900)).is_err());
    }
}
