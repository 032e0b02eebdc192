//! Scene files, and scenes as command lines.

use std::io::{Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IntoDeserializer;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::options::Group;
use super::values::typed;
use super::{Animation, Framing, Input, Keyframe, Layer, Reading, Scene, Setting, Style};
use crate::error::{InFile, suggestion};
use crate::storage::bytes::ByteSource;
use crate::storage::{Url, WholeFile, is_object, url_of, within};
use crate::{Error, Result};

/// The format that is written. Every earlier one must go on being read.
const VERSION: u32 = 1;
const MOST_BYTES: u64 = 16 << 20;

/// Where in the text, and what is wrong.
type Fault = (Range<usize>, String);

impl Scene {
    /// Reads a scene file. Its paths are relative to its folder.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let mut text = String::new();
        let file = match is_object(path) {
            true => ByteSource::open(path).map(|object| Box::new(object.reader(0..u64::MAX)) as Box<dyn Read>),
            false => std::fs::File::open(path).map(|file| Box::new(file) as _),
        };
        let file = file.in_file(path)?.take(MOST_BYTES + 1);
        let mut decoded = encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(file);
        decoded.read_to_string(&mut text).map_err(|cause| Error::file(path, format!("{cause}; save it as UTF-8")))?;
        if text.len() as u64 > MOST_BYTES {
            return Err(Error::file(path, "a scene file may be up to 16 MiB"));
        }
        parse(&text, path.parent().unwrap_or(Path::new(""))).map_err(|(span, cause)| {
            let line = text[..text.floor_char_boundary(span.start)].matches('\n').count();
            let quoted: String = text.lines().nth(line).unwrap_or_default().trim().chars().take(120).collect();
            Error::file(path, format!("line {}: {}\n    {quoted}", line + 1, cause.trim_end()))
        })
    }

    /// Writes a scene file, with paths relative to its folder. If an address in it has a user or a query, only its owner can
    /// read it.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        self.refuse_to_overwrite(path)?;
        let folder = real_folder(path).in_file(path)?;
        let mut scene = self.clone();
        for input in scene
            .paths()
            .filter(|input| *input != Path::new("-") && !is_object(input) && !Url::is_meant(&input.to_string_lossy()))
        {
            let real = real_folder(input).in_file(&*input)?.join(input.file_name().unwrap_or_default());
            *input = pathdiff::diff_paths(&real, &folder).unwrap_or(real);
        }
        let mut output = WholeFile::create(path)?;
        if scene.paths().filter_map(|input| url_of(input)).any(|url| url.has_user_or_query()) {
            output.keep_private()?;
        }
        write!(output.file(), "version = {VERSION}\n{}", toml::to_string(&scene).in_file(path)?).in_file(path)?;
        output.commit()
    }

    /// An error if `output` is one of the inputs.
    pub fn refuse_to_overwrite(&self, output: &Path) -> Result<()> {
        let inputs: Vec<_> = self.clone().paths().filter_map(|path| Input::from_argument(path).ok()).collect();
        crate::storage::refuse_to_overwrite(output, inputs.iter().filter_map(Input::path))
    }

    /// Every file that it names.
    pub(super) fn paths(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let layers = self.layers.iter_mut().flat_map(|Layer { input, reading, .. }| {
            reading.paths().chain(if let Input::File { path, .. } = input { Some(path) } else { None })
        });
        layers.chain(self.reading.paths())
    }

    /// The JSON Schema of scene files, by which editors complete and check them.
    pub fn schema() -> serde_json::Value {
        let mut schema =
            schemars::generate::SchemaSettings::draft07().into_generator().into_root_schema_for::<Self>().to_value();
        schema["properties"]["version"] = serde_json::json!({ "description": "Of the format.", "const": VERSION });
        schema["definitions"]["Keyframe"]["additionalProperties"] = false.into();
        schema
    }

    /// The arguments of a `render` command for this scene, or `None` if it styles layers apart, as only a file can.
    pub fn arguments(&self) -> Option<Vec<String>> {
        let shown: Vec<_> = self.layers.iter().filter(|layer| !layer.hidden).collect();
        let own = |layer: &&Layer| (self.style_of(layer), self.reading_of(layer));
        let (style, reading) = shown.first().map_or((self.style.clone(), self.reading.clone()), own);
        if shown.iter().any(|layer| own(layer) != (style.clone(), reading.clone())) {
            return None;
        }
        let options =
            Self { framing: self.framing.clone(), setting: self.setting.clone(), style, reading, ..Self::default() };
        let options = toml::Table::try_from(options).ok()?.into_iter().filter_map(|(key, value)| match value {
            toml::Value::Boolean(is_set) => is_set.then(|| format!("--{key}")),
            value => Some(format!("--{key}={}", typed(&value))),
        });
        let inputs = shown.iter().map(|layer| layer.input.argument());
        Some(
            inputs
                .map(|input| if input.len() > 1 && input.starts_with('-') { format!("./{input}") } else { input })
                .chain(options)
                .collect(),
        )
    }
}

fn real_folder(path: &Path) -> std::io::Result<PathBuf> {
    std::path::absolute(path)?.parent().unwrap_or(path).canonicalize()
}

/// A table whose keys have been checked. Its groups of options are each read from all of it.
struct Table<'a>(Spanned<DeTable<'a>>);

impl<'a> Table<'a> {
    fn check(&self, known: impl Iterator<Item = String>) -> Result<(), Fault> {
        let known: Vec<_> = known.collect();
        self.0.get_ref().keys().find(|key| !known.iter().any(|known| known == key.get_ref())).map_or(Ok(()), |key| {
            let hint = suggestion(key.get_ref(), known.iter().map(String::as_str));
            let hint = if hint.is_empty() { format!("; here they are {}", known.join(", ")) } else { hint };
            Err((key.span(), format!("there is no key `{key}`{hint}")))
        })
    }

    fn group<T: Group>(&self) -> Result<T, Fault> {
        T::deserialize(toml::de::Deserializer::from(self.0.clone())).map_err(fault)
    }

    fn value<T: Deserialize<'a>>(&self, key: &str) -> Result<Option<T>, Fault> {
        self.0
            .get_ref()
            .get(key)
            .map(|value| T::deserialize(value.clone().into_deserializer()).map_err(fault))
            .transpose()
    }

    fn tables(&self, key: &str) -> Result<Vec<Self>, Fault> {
        let Some(value) = self.0.get_ref().get(key) else { return Ok(Vec::new()) };
        let not_tables = || (value.span(), format!("begin each {key} with [[{key}]]"));
        let table =
            |item: &Spanned<DeValue<'a>>| Some(Self(Spanned::new(item.span(), item.get_ref().as_table()?.clone())));
        value.get_ref().as_array().and_then(|items| items.iter().map(table).collect()).ok_or_else(not_tables)
    }
}

fn fault(error: toml::de::Error) -> Fault {
    (error.span().unwrap_or_default(), error.message().into())
}

pub(super) fn parse(text: &str, folder: &Path) -> Result<Scene, Fault> {
    let root = Table(DeTable::parse(text).map_err(fault)?);
    if let Some(version) = root.value::<u32>("version")?.filter(|version| *version != VERSION) {
        let span = root.0.get_ref().get("version").map(Spanned::span).unwrap_or_default();
        return Err((span, format!("this Terrella reads scenes of version {VERSION}, not {version}; upgrade it")));
    }
    let layer_keys = || Style::keys().chain(Reading::keys());
    let own_keys = ["version", "layer", "keyframe"].map(String::from);
    root.check(Framing::keys().chain(Setting::keys()).chain(layer_keys()).chain(Animation::keys()).chain(own_keys))?;

    let reading = |table: &Table| {
        let mut reading: Reading = table.group()?;
        reading.paths().for_each(|path| *path = within(folder, path));
        Ok::<_, Fault>(reading)
    };
    let layer = |table: &Table| {
        table.check(layer_keys().chain(["input", "hidden"].map(String::from)))?;
        let input: Spanned<PathBuf> =
            table.value("input")?.ok_or((table.0.span(), "a layer needs an `input`".into()))?;
        Ok(Layer {
            input: Input::in_folder(folder, input.get_ref()).map_err(|cause| (input.span(), cause.to_string()))?,
            hidden: table.value("hidden")?.unwrap_or(false),
            style: table.group()?,
            reading: reading(table)?,
        })
    };
    let keyframe = |table: &Table| table.check(Keyframe::keys()).and_then(|()| table.group());
    Ok(Scene {
        framing: root.group()?,
        setting: root.group()?,
        style: root.group()?,
        reading: reading(&root)?,
        animation: root.group()?,
        layers: root.tables("layer")?.iter().map(layer).collect::<Result<_, Fault>>()?,
        keyframes: root.tables("keyframe")?.iter().map(keyframe).collect::<Result<_, _>>()?,
    })
}
