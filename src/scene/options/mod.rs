//! The options. Each is declared once, for the command line, scene files and the library.

/// Declares a group of options, all optional, with its keys.
macro_rules! group {
    ($(#[$outer:meta])* $name:ident { $($(#[$inner:meta])* $field:ident: $ty:ty,)+ }) => {
        #[derive(Args, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(default, rename_all = "kebab-case")]
        #[command(about = None, long_about = None)]
        $(#[$outer])*
        pub struct $name { $($(#[$inner])* pub $field: Option<$ty>,)+ }

        impl Group for $name {
            const FIELDS: &[&str] = &[$(stringify!($field)),+];

            fn take(&mut self, top: &Self) {
                $(self.$field = top.$field.clone().or(self.$field.take());)+
            }
        }
    };
}

/// A group of options that can be laid over another of its kind.
pub(super) trait Group: Clone + serde::de::DeserializeOwned {
    const FIELDS: &[&str];

    /// Takes what `top` sets.
    fn take(&mut self, top: &Self);

    /// Its keys in a scene file.
    fn keys() -> impl Iterator<Item = String> {
        Self::FIELDS.iter().map(|field| field.trim_start_matches("r#").replace('_', "-"))
    }
}

mod animation;
mod figure;
mod framing;
mod reading;
mod style;

pub use animation::{Animation, Ease, Keyframe};
pub use figure::{Base, ScaleBar, Setting, Theme};
pub use framing::{Fit, Framing};
pub use reading::{Partition, Reading};
pub use style::Style;
