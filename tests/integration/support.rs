//! What the tests share: one device, a way to run the command, and small drawings.

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use glam::DVec2;
use image::RgbaImage;
use serde_json::{Value, json};
use terrella::mesh::Mesh;
use terrella::render::{Brush, Coat};
use terrella::source::vector::read_geojson;
use terrella::{AdapterChoice, Center, Color, Drawing, Gpu, Renderer, View};

pub const BINARY: &str = env!("CARGO_BIN_EXE_terrella");
pub const HALF_BLUE: Brush = Brush { fill: Color::hex(0x2060c080), stroke: Color::NONE, stroke_width: 0.0 };
pub const THIN_BLACK: Brush = Brush { fill: Color::NONE, stroke: Color::hex(0x000000ff), stroke_width: 1.0 };

pub static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::new(&AdapterChoice::from_env()).unwrap());
/// One renderer, so that each shader is compiled once.
static RENDERER: LazyLock<Mutex<Renderer>> = LazyLock::new(|| Mutex::new(Renderer::new(&GPU)));

pub fn pixels(drawing: &Drawing, view: &View) -> RgbaImage {
    RENDERER.lock().unwrap_or_else(PoisonError::into_inner).pixels(drawing, view).unwrap()
}

pub fn draw(coat: Coat, view: &View) -> RgbaImage {
    pixels(&Drawing { background: Color::NONE, coats: vec![coat] }, view)
}

pub fn mesh(geojson: &Value) -> Arc<Mesh> {
    let features = read_geojson("test".as_ref(), geojson.to_string().as_bytes(), &Default::default()).unwrap().features;
    Arc::new(Mesh::new(&features, features.edges))
}

pub fn polygon(rings: &[&[[f64; 2]]]) -> Value {
    let closed: Vec<_> = rings.iter().map(|ring| [*ring, &ring[..1]].concat()).collect();
    json!({ "type": "Polygon", "coordinates": closed })
}

/// Anticlockwise.
pub fn corners([west, south, east, north]: [f64; 4]) -> [[f64; 2]; 4] {
    [[west, south], [east, south], [east, north], [west, north]]
}

pub fn collection(geometries: impl IntoIterator<Item = Value>) -> Value {
    json!({ "type": "GeometryCollection", "geometries": Vec::from_iter(geometries) })
}

pub fn whole(projection: &str, center: Center, size: [u32; 2]) -> View {
    View::zoomed(&projection.parse().unwrap(), center, 1.0, size.into(), 0.03)
}

pub fn random_center(random: &mut fastrand::Rng) -> Center {
    let [lon, sine, roll] = [(); 3].map(|()| 2.0 * random.f64() - 1.0);
    Center { lon: 180.0 * lon, lat: sine.asin().to_degrees(), roll: 180.0 * roll }
}

/// The sum of all alpha, in pixels.
pub fn ink(image: &RgbaImage) -> f64 {
    image.pixels().map(|pixel| f64::from(pixel[3]) / 255.0).sum()
}

/// The mean position of all alpha.
pub fn centroid(image: &RgbaImage) -> DVec2 {
    let moment = |(x, y, pixel): (u32, u32, &image::Rgba<u8>)| {
        (DVec2::new(x.into(), y.into()) + 0.5) * f64::from(pixel[3]) / 255.0
    };
    image.enumerate_pixels().map(moment).sum::<DVec2>() / ink(image)
}

/// An empty folder in which to run the command.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn image(&self, name: &str) -> RgbaImage {
        image::open(self.path(name)).unwrap().into_rgba8()
    }

    pub fn names(&self) -> Vec<String> {
        let entries = std::fs::read_dir(Path::new(self.0.path())).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `arguments` are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(BINARY);
        command.args(arguments.split_whitespace()).current_dir(self.0.path()).stdin(Stdio::null());
        command
    }

    pub fn run(&self, arguments: &str) -> Output {
        self.command(arguments).output().unwrap()
    }

    /// Standard output of a run that must succeed in silence.
    pub fn ok(&self, arguments: &str) -> Vec<u8> {
        let output = self.run(arguments);
        assert_eq!(
            (output.status.code(), String::from_utf8_lossy(&output.stderr).as_ref()),
            (Some(0), ""),
            "{arguments}"
        );
        output.stdout
    }

    /// A run that must exit with `code`, say all of `words`, and leave no file behind.
    pub fn fails(&self, arguments: &str, code: i32, words: &[&str]) {
        let before = self.names();
        let output = self.run(arguments);
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(code), "{arguments}: {message}");
        assert!(words.iter().all(|word| message.contains(word)), "{arguments}: {message}");
        assert_eq!(self.names(), before, "{arguments}");
    }
}
