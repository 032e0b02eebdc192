//! The other program in a copy or a drop, speaking X11's selection and XDND protocols.

use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    ClientMessageEvent, ConnectionExt, EventMask, PropMode, SELECTION_NOTIFY_EVENT, SelectionNotifyEvent, WindowClass,
};
use x11rb::wrapper::ConnectionExt as _;
use x11rb::{CURRENT_TIME, NONE};

use super::desktop::Desktop;

impl Desktop {
    /// Waits for the clipboard to hold text.
    pub fn paste(&mut self) -> String {
        let (window, clipboard, text) = (self.hidden_window(), self.atom("CLIPBOARD"), self.atom("UTF8_STRING"));
        self.wait_until("text on the clipboard", |desktop| {
            let pasted = desktop.x.get_property(false, window, clipboard, text, 0, 4096).ok()?.reply().ok()?.value;
            desktop.x.convert_selection(window, clipboard, text, clipboard, CURRENT_TIME).ok()?;
            String::from_utf8(pasted).ok().filter(|pasted| !pasted.is_empty())
        })
    }

    /// Drags a file from another window and drops it on the viewer's.
    pub fn drop_file(&mut self, name: &str) {
        const VERSION: u32 = 5;
        let (source, list) = (self.hidden_window(), self.atom("text/uri-list"));
        self.x.set_selection_owner(source, self.atom("XdndSelection"), CURRENT_TIME).unwrap();
        self.tell("XdndEnter", [source, VERSION << 24, list, NONE, NONE]);
        self.tell("XdndPosition", [source, 0, (100 << 16) | 100, CURRENT_TIME, self.atom("XdndActionCopy")]);
        let request = self.wait_until("a request for the file's name", |desktop| {
            let mut events = std::iter::from_fn(|| desktop.x.poll_for_event().unwrap());
            events.find_map(|event| if let Event::SelectionRequest(request) = event { Some(request) } else { None })
        });
        let uri = format!("file://{}\r\n", self.path(name).display());
        self.x.change_property8(PropMode::REPLACE, request.requestor, request.property, list, uri.as_bytes()).unwrap();
        let answer = SelectionNotifyEvent {
            response_type: SELECTION_NOTIFY_EVENT,
            sequence: 0,
            time: request.time,
            requestor: request.requestor,
            selection: request.selection,
            target: request.target,
            property: request.property,
        };
        self.x.send_event(false, request.requestor, EventMask::NO_EVENT, answer).unwrap();
        self.tell("XdndDrop", [source, 0, CURRENT_TIME, 0, 0]);
    }

    fn tell(&self, kind: &str, words: [u32; 5]) {
        let message = ClientMessageEvent::new(32, self.window, self.atom(kind), words);
        self.x.send_event(false, self.window, EventMask::NO_EVENT, message).unwrap().check().unwrap();
    }

    fn hidden_window(&self) -> u32 {
        let (window, class) = (self.x.generate_id().unwrap(), WindowClass::INPUT_ONLY);
        self.x.create_window(0, window, self.root(), 0, 0, 1, 1, 0, class, 0, &Default::default()).unwrap();
        window
    }
}
