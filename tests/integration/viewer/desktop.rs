//! A virtual display with the viewer on it, driven as a user would drive it.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;
use terrella::image::{Rgba, RgbaImage};
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{ConnectionExt, CreateGCAux, ImageFormat, MapState, Rectangle};
use x11rb::rust_connection::RustConnection;

use crate::support::BINARY;

/// Only a failing test waits this long.
const DEADLINE: Duration = Duration::from_secs(120);
const POLL: Duration = Duration::from_millis(40);

/// Polls until `look` finds something.
#[track_caller]
pub fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        match look() {
            None if start.elapsed() < DEADLINE => std::thread::sleep(POLL),
            found => return found,
        }
    }
}

/// A process that ends with the test.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

pub struct Desktop {
    viewer: Option<Process>,
    pub x: RustConnection,
    pub window: u32,
    display: String,
    _server: Process,
    folder: TempDir,
}

impl Desktop {
    pub fn new() -> Self {
        // The smallest screen that holds the default window, with a corner to spare for the pointer.
        let mut server = Command::new("Xvfb");
        server.args(["-displayfd", "1", "-screen", "0", "1400x1000x24", "-nolisten", "tcp", "-noreset"]);
        let server = server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut server = Process(server.expect("the window tests need Xvfb: apt install xvfb"));
        let mut number = String::new();
        BufReader::new(server.0.stdout.as_mut().unwrap()).read_line(&mut number).unwrap();
        assert!(!number.trim().is_empty(), "Xvfb did not start");
        let display = format!(":{}", number.trim());
        let (x, _) = RustConnection::connect(Some(&display)).unwrap();
        let desktop = Self { viewer: None, x, window: 0, display, _server: server, folder: TempDir::new().unwrap() };
        desktop.park_pointer();
        desktop
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    /// The program, in this desktop's folder, with arguments as a shell would split them.
    pub fn terrella(&self, arguments: &str) -> Command {
        let mut command = Command::new(BINARY);
        command.args(shlex::split(arguments).unwrap()).current_dir(&self.folder).env_remove("WAYLAND_DISPLAY");
        command.env("DISPLAY", &self.display).env("WINIT_X11_SCALE_FACTOR", "1").env("TERRELLA_ADAPTER", "software");
        command
    }

    /// What `render` draws.
    pub fn render(&self, arguments: &str) -> RgbaImage {
        let output = self.terrella(&format!("render {arguments} -o rendered.png")).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        read_image(&self.path("rendered.png"))
    }

    pub fn view(&mut self, arguments: &str) {
        self.launch(self.terrella(&format!("view {arguments}")));
    }

    /// Waits until the window has read its scene, and gives it the keyboard. With no window manager, it lies at the
    /// screen's top left.
    pub fn launch(&mut self, mut command: Command) {
        let log = File::create(self.path("stderr.txt")).unwrap();
        self.viewer = Some(Process(command.stderr(log).spawn().unwrap()));
        self.wait_until("a window with a scene in it", |desktop| {
            let windows = desktop.x.query_tree(desktop.root()).ok()?.reply().ok()?.children;
            desktop.window = windows.into_iter().find(|&window| desktop.is_viewable(window))?;
            desktop.title().contains(" - ").then_some(())
        });
        self.focus();
    }

    pub fn root(&self) -> u32 {
        self.x.setup().roots[0].root
    }

    fn is_viewable(&self, window: u32) -> bool {
        let attributes = self.x.get_window_attributes(window).unwrap().reply();
        attributes.is_ok_and(|attributes| attributes.map_state == MapState::VIEWABLE)
    }

    pub fn title(&self) -> String {
        let title = self.x.get_property(false, self.window, self.atom("_NET_WM_NAME"), 0_u32, 0, 1024).unwrap();
        title.reply().map(|title| String::from_utf8_lossy(&title.value).into_owned()).unwrap_or_default()
    }

    pub fn atom(&self, name: &str) -> u32 {
        self.x.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom
    }

    pub fn stderr(&self) -> String {
        std::fs::read_to_string(self.path("stderr.txt")).unwrap()
    }

    /// Runs xdotool, with `WINDOW` standing for the viewer's.
    pub fn xdotool(&self, script: &str) {
        let words = shlex::split(&script.replace("WINDOW", &self.window.to_string())).unwrap();
        let status = Command::new("xdotool").args(words).env("DISPLAY", &self.display).status();
        assert!(status.expect("the window tests need xdotool: apt install xdotool").success(), "xdotool {script}");
    }

    pub fn focus(&self) {
        self.xdotool("windowfocus --sync WINDOW");
    }

    pub fn click(&self, [x, y]: [u32; 2]) {
        self.xdotool(&format!("mousemove {x} {y} click 1"));
    }

    /// Moves the pointer off the window, which then shows no coordinates.
    pub fn park_pointer(&self) {
        self.xdotool("mousemove 1399 999");
    }

    pub fn screenshot(&self) -> Option<RgbaImage> {
        let size = self.x.get_geometry(self.window).ok()?.reply().ok()?;
        let image = self.x.get_image(ImageFormat::Z_PIXMAP, self.window, 0, 0, size.width, size.height, !0);
        let mut image = RgbaImage::from_raw(size.width.into(), size.height.into(), image.ok()?.reply().ok()?.data)?;
        image.pixels_mut().for_each(|pixel| *pixel = Rgba([pixel[2], pixel[1], pixel[0], u8::MAX]));
        Some(image)
    }

    /// Paints a square over the window's corner, which lasts until the viewer next draws.
    pub fn scribble(&self, [red, green, blue]: [u8; 3]) {
        let (brush, color) = (self.x.generate_id().unwrap(), u32::from_be_bytes([0, red, green, blue]));
        self.x.create_gc(brush, self.window, &CreateGCAux::new().foreground(color)).unwrap();
        let square = Rectangle { x: 0, y: 0, width: 8, height: 8 };
        self.x.poly_fill_rectangle(self.window, brush, &[square]).unwrap().check().unwrap();
    }

    /// Polls until `look` finds something. Fails at once if the viewer ends.
    #[track_caller]
    pub fn wait_until<T>(&mut self, what: &str, mut look: impl FnMut(&mut Self) -> Option<T>) -> T {
        let outcome = eventually(|| look(self).map(Ok).or_else(|| self.exit_status().map(Err)));
        if let Some(Ok(found)) = outcome {
            return found;
        }
        let (_, path) = tempfile::Builder::new().suffix(".png").tempfile().unwrap().keep().unwrap();
        self.screenshot().map(|image| image.save(&path));
        let ending = outcome.and_then(Result::err);
        panic!("never saw {what}; the window is in {}; exit: {ending:?}; stderr:\n{}", path.display(), self.stderr());
    }

    /// Polls until the window's pixels pass a test, and gives them.
    #[track_caller]
    pub fn wait_to_see(&mut self, what: &str, test: impl Fn(&RgbaImage) -> bool) -> RgbaImage {
        self.wait_until(what, |desktop| desktop.screenshot().filter(&test))
    }

    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        self.viewer.as_mut()?.0.try_wait().unwrap()
    }
}

pub fn read_image(path: &Path) -> RgbaImage {
    terrella::image::open(path).unwrap().into_rgba8()
}
