//! Every shader translates to the languages of the back ends that CI cannot run.

use std::path::{Path, PathBuf};

use naga::back::{glsl, hlsl, msl};
use naga::valid::{Capabilities, ModuleInfo, Validator};
use rayon::prelude::*;

use super::tests::assembled_shaders;
use crate::gpu::for_gles;

type Outcome = Result<(), Box<dyn std::error::Error + Send + Sync>>;

fn to_metal(module: &naga::Module, info: &ModuleInfo) -> Outcome {
    // That of macOS 10.15.
    let options = msl::Options { lang_version: (2, 2), ..Default::default() };
    let (_, written) = msl::write_string(module, info, &options, &Default::default())?;
    Ok(written.entry_point_names.into_iter().try_for_each(|name| name.map(drop))?)
}

fn to_hlsl(module: &naga::Module, info: &ModuleInfo) -> Outcome {
    let options = hlsl::Options { shader_model: hlsl::ShaderModel::V5_1, ..Default::default() };
    let written = hlsl::Writer::new(String::new(), &options, &Default::default()).write(module, info, None)?;
    Ok(written.entry_point_names.into_iter().try_for_each(|name| name.map(drop))?)
}

fn to_glsl(module: &naga::Module, info: &ModuleInfo) -> Outcome {
    // The first OpenGL ES with compute shaders.
    let options = glsl::Options { version: glsl::Version::new_gles(310), ..Default::default() };
    for entry in &module.entry_points {
        let stage =
            glsl::PipelineOptions { shader_stage: entry.stage, entry_point: entry.name.clone(), multiview: None };
        glsl::Writer::new(String::new(), module, info, &options, &stage, Default::default())?.write()?;
    }
    Ok(())
}

pub(super) fn validated(wgsl: &str) -> Result<(naga::Module, ModuleInfo), String> {
    let module = naga::front::wgsl::parse_str(wgsl).map_err(|error| error.emit_to_string(wgsl))?;
    let info = Validator::new(Default::default(), Capabilities::default()).validate(&module);
    Ok((module, info.map_err(|error| error.emit_to_string(wgsl))?))
}

fn translate(wgsl: &str) -> Result<(), String> {
    let (module, info) = validated(wgsl)?;
    let entries: Vec<_> = module.entry_points.iter().map(|entry| &entry.name).collect();
    if entries.is_empty() {
        return Err("it has no entry point".into());
    }
    let in_language =
        |language, outcome: Outcome| outcome.map_err(|error| format!("{entries:?} in {language}: {error}"));
    in_language("Metal", to_metal(&module, &info))?;
    in_language("HLSL", to_hlsl(&module, &info))?;
    let altered = Some(for_gles(wgsl)).filter(|altered| altered != wgsl).map(|wgsl| validated(&wgsl)).transpose()?;
    let (module, info) = altered.as_ref().map_or((&module, &info), |(module, info)| (module, info));
    in_language("GLSL", to_glsl(module, info))
}

fn files_in(path: PathBuf) -> Vec<PathBuf> {
    if path.is_file() {
        return vec![path];
    }
    path.read_dir().unwrap().flat_map(|entry| files_in(entry.unwrap().path())).collect()
}

#[test]
fn every_shader_is_valid_and_translates_to_metal_hlsl_and_glsl() {
    let assembled = assembled_shaders();
    let mut errors: Vec<_> = assembled.par_iter().filter_map(|wgsl| translate(wgsl).err()).collect();

    // A file that no assembled shader holds must be a whole one, so that none that is added goes unchecked.
    let mut files = files_in(Path::new(env!("CARGO_MANIFEST_DIR")).join("shaders"));
    files.retain(|file| file.extension().is_some_and(|extension| extension == "wgsl"));
    assert!(files.len() > 40);
    for file in files {
        let wgsl = std::fs::read_to_string(&file).unwrap();
        if !assembled.iter().any(|shader| shader.contains(&wgsl)) {
            let unlisted =
                |error| format!("{}: add its shader to `assembled_shaders`, or mend it: {error}", file.display());
            errors.extend(translate(&wgsl).err().map(unlisted));
        }
    }
    errors.sort();
    errors.dedup();
    assert!(errors.is_empty(), "among {} shaders:\n{}", assembled.len(), errors.join("\n"));
}

#[test]
fn what_one_language_lacks_is_caught() {
    let without_perspective =
        "@fragment fn main(@location(0) @interpolate(linear, centroid) ink: vec4f) -> @location(0) vec4f {
        return ink;
    }";
    assert!(translate(without_perspective).unwrap_err().contains("in GLSL"));
}
