//! A plot that leaves all its drawing to ImageMagick, and still streams, resumes and fills any size or pyramid.
//!
//! `cargo run --example magick_plot -- [POINTS] [OUT.png]` needs ImageMagick's `convert`.

use std::fmt::Write as _;
use std::io::Write as _;
use std::process::{Command, Stdio};

use terrella::glam::UVec2;
use terrella::plot::{self, Image, Kind, Look, Plot, Records};
use terrella::{AdapterChoice, Color, Error, Gpu, Map, Renderer, Result, Scene};

/// A cross for each point, in a glow.
struct Crosses {
    color: Color,
    radius: f32,
}

/// Its size as ImageMagick writes that, and a byte of ink for each pixel.
type Canvas = (String, Vec<u8>);

/// Runs `convert` on raw grey images of one size, and returns what it writes.
fn convert(size: &str, input: &[u8], arguments: &[&str]) -> Result<Vec<u8>> {
    let run = || {
        let mut command = Command::new("convert");
        command.args(["-size", size, "-depth", "8", "gray:-"]).args(arguments);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        child.stdin.take().map_or(Ok(()), |mut stdin| stdin.write_all(input))?;
        child.wait_with_output()
    };
    match run() {
        Ok(output) if output.status.success() => Ok(output.stdout),
        Ok(output) => Err(Error::System(format!("ImageMagick failed ({})", output.status))),
        Err(cause) => Err(Error::System(format!("cannot run ImageMagick's `convert`: {cause}"))),
    }
}

impl Plot for Crosses {
    type Canvas = Canvas;

    fn create_canvas(&self, size: UVec2) -> Result<Canvas> {
        Ok((format!("{}x{}", size.x, size.y), vec![0; size.element_product() as usize]))
    }

    fn plot(&self, (size, ink): &mut Canvas, records: &Records) -> Result<()> {
        let (mut points, arm) = (records.points.clone(), self.radius.round());
        points.sort_unstable();
        points.dedup();
        // An argument may be only so long.
        for points in points.chunks(2000) {
            let mut lines = String::new();
            for [x, y] in points.iter().map(|point| point.map(f32::from)) {
                _ = write!(lines, "line {},{y} {},{y} line {x},{} {x},{} ", x - arm, x + arm, y - arm, y + arm);
            }
            *ink = convert(size, ink, &["+antialias", "-fill", "white", "-draw", &lines, "gray:-"])?;
        }
        Ok(())
    }

    fn merge(&self, (size, ink): &mut Canvas, (_, other): Canvas) -> Result<()> {
        *ink = convert(size, &[&ink[..], &other].concat(), &["-evaluate-sequence", "max", "gray:-"])?;
        Ok(())
    }

    fn write(&self, (size, ink): Canvas) -> Result<Image> {
        let blur = format!("{}x{}", self.radius.ceil(), self.radius / 2.0);
        let glowing =
            convert(&size, &ink, &["(", "+clone", "-blur", &blur, ")", "-evaluate-sequence", "max", "gray:-"])?;
        let [red, green, blue, _] = self.color.0;
        Ok(Image::Pixels(glowing.into_iter().map(|alpha| [red, green, blue, alpha]).collect()))
    }
}

fn crosses(look: &Look) -> Kind {
    let radius = look.radius_or(4.0).max(1.0);
    Kind { reach: 2.0 * radius.ceil(), ..Kind::new(Crosses { color: look.brush.fill, radius }) }
}

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let input = arguments.next().unwrap_or("builtin:cities".into());
    let output = arguments.next().unwrap_or("crosses.png".into());

    plot::register("crosses", crosses);
    let mut scene = Scene::of([input])?;
    scene.reading.plot = Some("crosses".into());
    Map::load(&scene)?.save(&mut Renderer::new(&Gpu::new(&AdapterChoice::from_env())?), output)
}
