//! Outputs that are made on this machine and then uploaded.

use std::fs;
use std::path::{Path, PathBuf};

use super::folder::Folders;
use super::{Storage, cache_folder, is_object, unless_absent};
use crate::error::InFile;
use crate::{Error, Result};

/// It says that what is in the bucket is this output's own, from a run that was cut short.
const UPLOADING: &str = ".uploading";

/// Where an output goes. One for a bucket is made in the user's cache folder, where its job can resume.
#[derive(Clone, Debug)]
pub struct Destination {
    local: PathBuf,
    object: Option<PathBuf>,
}

impl Destination {
    /// A file or folder, or an `s3://` address. What is already in a bucket is an error, unless it may be replaced.
    pub fn new(output: &Path, may_replace: bool) -> Result<Self> {
        if !is_object(output) {
            return Ok(Self { local: output.into(), object: None });
        }
        let (storage, object) = (super::of(output)?, PathBuf::from(output.to_string_lossy().trim_end_matches('/')));
        if object.components().count() < 3 {
            return Err(Error::Usage("name a file in the bucket, as in s3://BUCKET/NAME".into()));
        }
        let mut exists = storage.find(&object)?.is_some();
        // This also finds out at once that there is no such bucket.
        storage.list(&object, &mut |_, _| {
            exists = true;
            Ok(false)
        })?;
        let local = Self::stand_in(&object)?;
        if exists && !may_replace && !local.with_file_name(UPLOADING).exists() {
            _ = local.parent().map(fs::remove_dir);
            return Err(Error::file(output, "it exists; add --force to replace it"));
        }
        Ok(Self { local, object: Some(object) })
    }

    /// A path with an object's name, in a folder of its own on this machine.
    pub(crate) fn stand_in(object: &Path) -> Result<PathBuf> {
        let endpoints = ["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"].map(std::env::var_os);
        let address = format!("{endpoints:?} {}", object.to_string_lossy().trim_end_matches('/'));
        let folder = cache_folder()?.join(format!("output-{:016x}", xxhash_rust::xxh3::xxh3_64(address.as_bytes())));
        fs::create_dir_all(&folder).in_file(&folder)?;
        Ok(folder.join(object.file_name().unwrap_or_default()))
    }

    /// What to write.
    pub fn path(&self) -> &Path {
        &self.local
    }

    /// Uploads the finished output and the files that were written beside it, if it is for a bucket.
    pub fn publish(&self) -> Result<()> {
        self.publish_over(&|_| false)
    }

    /// The same. Of what is already in the bucket beneath a folder's name, only what `is_replaced` goes.
    pub(crate) fn publish_over(&self, is_replaced: &dyn Fn(&str) -> bool) -> Result<()> {
        let Some((object, folder)) = self.object.as_ref().zip(self.local.parent()) else { return Ok(()) };
        let (storage, mut small) = (super::of(object)?, Vec::new());
        let upload_small = |small: &mut Vec<(PathBuf, Vec<u8>)>| {
            storage.write(&Vec::from_iter(small.iter().map(|(path, bytes)| (path.clone(), &bytes[..]))))?;
            small.clear();
            Ok(())
        };
        fs::write(folder.join(UPLOADING), "").in_file(folder)?;
        if self.local.is_dir() {
            storage.remove_if(object, is_replaced)?;
        }
        Folders.list(folder, &mut |name, bytes| {
            let (file, path) = (folder.join(name), object.with_file_name(name));
            match bytes {
                // The job's own records and folders are no part of its output.
                _ if !file.starts_with(&self.local) && (name.contains(".ledger") || name.contains('/')) => {}
                ..0x10_0000 => small.push((path, fs::read(&file).in_file(&file)?)),
                _ => storage.upload(&file, &path)?,
            }
            if small.len() >= 128 { upload_small(&mut small) } else { Ok(()) }.map(|()| true)
        })?;
        upload_small(&mut small)?;
        unless_absent(fs::remove_dir_all(folder)).map(drop).in_file(folder)
    }
}
