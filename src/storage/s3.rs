//! Amazon S3 and the stores that imitate it, set up by the `AWS_` variables.

use std::collections::BTreeMap;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey as Setting};
use object_store::list::{PaginatedListOptions, PaginatedListStore};
use object_store::path::Path as Key;
use object_store::{
    Attribute, Attributes, BackoffConfig, Certificate, ClientOptions, GetOptions, ObjectStore, ObjectStoreExt,
    RetryConfig, WriteMultipart,
};

use super::network::{causes, wait};
use super::{Entry, SCHEME, Storage, variable};
use crate::error::InFile;
use crate::locked::Locked;
use crate::{Error, Result};

const REQUESTS_AT_ONCE: usize = 16;
const PARTS_AT_ONCE: usize = 4;
const LEAST_PART_BYTES: u64 = 16 << 20;
/// S3's own limit.
const MOST_PARTS: u64 = 10_000;
/// A store that has never answered is more likely misnamed than down.
const PATIENCE_AT_FIRST: Duration = Duration::from_secs(8);
/// A request's signature is good for five minutes.
const PATIENCE: Duration = Duration::from_secs(240);

/// By bucket, for those that have answered.
static CLIENTS: Mutex<BTreeMap<String, AmazonS3>> = Mutex::new(BTreeMap::new());

pub(super) struct Buckets;

impl Storage for Buckets {
    fn find(&self, path: &Path) -> Result<Option<Entry>> {
        ask(path, async |bucket, key| match bucket.head(&key).await {
            Err(object_store::Error::NotFound { .. }) => Ok(None),
            found => found.map(|found| Some(Entry { bytes: found.size, version: found.e_tag.unwrap_or_default() })),
        })
    }

    /// To whoever may not list a bucket, S3 says of a missing object that access is denied.
    fn has(&self, path: &Path) -> Result<bool> {
        ask(path, async |bucket, key| match bucket.head(&key).await {
            Err(object_store::Error::NotFound { .. } | object_store::Error::PermissionDenied { .. }) => Ok(false),
            found => found.map(|_| true),
        })
    }

    fn among(&self, mut paths: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
        let Some(stem) = paths.first().map(|path| path.with_extension("")) else { return Ok(paths) };
        let options = PaginatedListOptions { delimiter: Some("/".into()), ..PaginatedListOptions::default() };
        let found =
            ask(&stem, async |bucket, key| match bucket.list_paginated(Some(&format!("{key}.")), options).await {
                Err(error) if is_denial(&error) => Ok(Vec::new()),
                page => page.map(|page| page.result.objects),
            })?;
        let is_found = |key: Key| found.iter().any(|found| found.location == key && found.size > 0);
        paths.retain(|path| split(path).is_ok_and(|(_, key)| is_found(key)));
        Ok(paths)
    }

    fn read(&self, path: &Path, range: Range<u64>) -> Result<Vec<u8>> {
        self.read_version(path, range, "")
    }

    fn read_version(&self, path: &Path, range: Range<u64>, version: &str) -> Result<Vec<u8>> {
        if range.is_empty() {
            return Ok(Vec::new());
        }
        let if_match = Some(version.to_owned()).filter(|version| !version.is_empty());
        let options = GetOptions { range: Some(range.clone().into()), if_match, ..GetOptions::default() };
        let bytes = ask(path, async |bucket, key| bucket.get_opts(&key, options).await?.bytes().await)?;
        match bytes.len() as u64 == range.end - range.start {
            true => Ok(bytes.into()),
            false => Err(Error::file(path, "it ends too soon; it may have been cut short")),
        }
    }

    fn write(&self, files: &[(PathBuf, &[u8])]) -> Result<()> {
        let put = |(path, bytes): &(PathBuf, &[u8])| {
            let (path, bytes) = (path.clone(), bytes.to_vec());
            async move {
                let options = attributes(&path).into();
                request(&path, async |bucket, key| bucket.put_opts(&key, bytes.into(), options).await.map(drop)).await
            }
        };
        wait(stream::iter(files).map(put).buffer_unordered(REQUESTS_AT_ONCE).try_collect())
    }

    fn upload(&self, source: &Path, path: &Path) -> Result<()> {
        let mut file = std::fs::File::open(source).in_file(source)?;
        let size = file.metadata().in_file(source)?.len();
        if size <= LEAST_PART_BYTES {
            return self.write(&[(path.into(), &std::fs::read(source).in_file(source)?)]);
        }
        let part_bytes = size.div_ceil(MOST_PARTS).max(LEAST_PART_BYTES);
        ask(path, async |bucket, key| {
            let upload = bucket.put_multipart_opts(&key, attributes(path).into()).await?;
            let mut upload = WriteMultipart::new_with_chunk_size(upload, part_bytes as usize);
            for _ in 0..size.div_ceil(part_bytes) {
                let mut part = Vec::with_capacity(part_bytes as usize);
                let read = file.by_ref().take(part_bytes).read_to_end(&mut part);
                let read = read.map_err(|cause| object_store::Error::Generic { store: "S3", source: cause.into() });
                if let Err(cause) = read.and(upload.wait_for_capacity(PARTS_AT_ONCE).await) {
                    // Parts that are left behind are paid for.
                    return upload.abort().await.and(Err(cause));
                }
                upload.put(part.into());
            }
            upload.finish().await.map(drop)
        })
    }

    fn list(&self, folder: &Path, take: &mut dyn FnMut(&str, u64) -> Result<bool>) -> Result<()> {
        let (bucket, prefix) = split(folder)?;
        let mut pages = client(&bucket)?.list(Some(&prefix)).ready_chunks(1000);
        // `take` may make requests of its own, so it is called between the waits.
        while let Some(page) = wait(async { Ok(pages.next().await) })? {
            for found in page {
                let found = found.map_err(|error| Error::file(folder, explained(&error)))?;
                let name = found.location.as_ref().get(prefix.as_ref().len()..).unwrap_or_default();
                if !take(name.trim_start_matches('/'), found.size)? {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn remove(&self, paths: &[PathBuf]) -> Result<()> {
        let Some(first) = paths.first() else { return Ok(()) };
        let keys = paths.iter().map(|path| Ok(split(path)?.1)).collect::<Result<Vec<_>>>()?;
        ask(first, async |bucket, _| {
            let removed = bucket.delete_stream(stream::iter(keys).map(Ok).boxed());
            let failures =
                removed.filter(|one| std::future::ready(!matches!(one, Err(object_store::Error::NotFound { .. }))));
            failures.map_ok(drop).try_collect().await
        })
    }
}

fn ask<T>(path: &Path, ask: impl AsyncFnOnce(AmazonS3, Key) -> object_store::Result<T>) -> Result<T> {
    wait(request(path, ask))
}

async fn request<T>(path: &Path, ask: impl AsyncFnOnce(AmazonS3, Key) -> object_store::Result<T>) -> Result<T> {
    let (bucket, key) = split(path)?;
    let answer = ask(client(&bucket)?, key).await.map_err(|error| Error::file(path, explained(&error)))?;
    let mut clients = CLIENTS.locked();
    if !clients.contains_key(&bucket) {
        clients.insert(bucket.clone(), connect(&bucket, PATIENCE)?);
    }
    Ok(answer)
}

fn split(path: &Path) -> Result<(String, Key)> {
    let text = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let rest = text.strip_prefix(SCHEME).unwrap_or_default();
    let (bucket, key) = rest.split_once('/').unwrap_or((rest, ""));
    // Anything else could lead to another host, or be a password, so it is not quoted.
    if bucket.is_empty() || !bucket.chars().all(|letter| letter.is_ascii_alphanumeric() || "-._".contains(letter)) {
        return Err(Error::Usage(
            "an S3 address is s3://BUCKET/KEY; the endpoint and keys go in the AWS_ variables".into(),
        ));
    }
    Ok((bucket.into(), Key::parse(key).in_file(path)?))
}

fn client(bucket: &str) -> Result<AmazonS3> {
    let known = CLIENTS.locked().get(bucket).cloned();
    known.map_or_else(|| connect(bucket, PATIENCE_AT_FIRST), Ok)
}

fn connect(bucket: &str, patience: Duration) -> Result<AmazonS3> {
    super::network::choose_cryptography();
    let mut builder = AmazonS3Builder::new().with_client_options(client_options(variable("AWS_CA_BUNDLE"))?);
    // The library's own `from_env` would take an empty variable for a value.
    for name in std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
        let setting = name.starts_with("AWS_").then(|| name.to_lowercase().parse().ok()).flatten();
        if let Some((setting, value)) = setting.zip(variable(&name)) {
            builder = builder.with_config(setting, value);
        }
    }
    let endpoint = builder.get_config_value(&Setting::S3Endpoint).or(builder.get_config_value(&Setting::Endpoint));
    match endpoint.as_deref().map(str::parse::<crate::storage::Url>) {
        Some(Ok(url)) if !url.has_user_or_query() && url.reveal().starts_with("http:") => {
            let certificates = Setting::Client(object_store::ClientConfigKey::NoSystemCertificates);
            builder = builder.with_allow_http(true).with_config(certificates, "true");
        }
        Some(Ok(url)) if !url.has_user_or_query() => {}
        Some(_) => return Err(Error::Usage("AWS_ENDPOINT_URL must be http(s)://HOST[:PORT]".into())),
        None => {}
    }
    if is_anonymous(&builder, variable("AWS_EC2_METADATA_DISABLED")) {
        builder = builder.with_skip_signature(true);
    }
    let backoff = BackoffConfig { max_backoff: patience / 60 + Duration::from_secs(1), ..BackoffConfig::default() };
    let retry = RetryConfig { backoff, max_retries: 1000, retry_timeout: patience };
    let built = builder.with_bucket_name(bucket).with_retry(retry).build();
    built.map_err(|cause| Error::Usage(format!("the AWS_ variables cannot be used: {cause}")))
}

fn client_options(authorities: Option<String>) -> Result<ClientOptions> {
    // A large part may take any time, so long as it moves.
    let options = ClientOptions::new().with_timeout_disabled().with_read_timeout(Duration::from_secs(120));
    let Some(path) = authorities else { return Ok(options) };
    let certificates = Certificate::from_pem_bundle(&std::fs::read(&path).in_file(&path)?).in_file(&path)?;
    Ok(certificates.into_iter().fold(options, ClientOptions::with_root_certificate))
}

/// Without credentials the library would ask the instance metadata service, and sign with the machine's own role.
fn is_anonymous(builder: &AmazonS3Builder, metadata_disabled: Option<String>) -> bool {
    let sources: [&[Setting]; 5] = [
        &[Setting::AccessKeyId],
        &[Setting::SecretAccessKey],
        &[Setting::WebIdentityTokenFile, Setting::RoleArn],
        &[Setting::ContainerCredentialsRelativeUri],
        &[Setting::ContainerCredentialsFullUri, Setting::ContainerAuthorizationTokenFile],
    ];
    let is_given = |source: &&[Setting]| source.iter().all(|setting| builder.get_config_value(setting).is_some());
    !sources.iter().any(is_given) && !metadata_disabled.is_some_and(|value| value.eq_ignore_ascii_case("false"))
}

fn attributes(path: &Path) -> Attributes {
    let content_type = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str().unwrap_or_default() {
        "png" => "image/png",
        "apng" => "image/apng",
        "jpg" | "jpeg" => "image/jpeg",
        "webp" => "image/webp",
        "gif" => "image/gif",
        "tif" | "tiff" => "image/tiff",
        "svg" => "image/svg+xml",
        "mp4" => "video/mp4",
        "webm" => "video/webm",
        "pdf" => "application/pdf",
        "json" => "application/json",
        "geojson" => "application/geo+json",
        "csv" => "text/csv; charset=utf-8",
        "html" => "text/html; charset=utf-8",
        "pbf" | "mvt" => "application/vnd.mapbox-vector-tile",
        "pmtiles" => "application/vnd.pmtiles",
        "parquet" => "application/vnd.apache.parquet",
        _ => "application/octet-stream",
    };
    Attributes::from_iter([(Attribute::ContentType, content_type)])
}

/// A listing's failures are all of the generic kind.
fn is_denial(error: &object_store::Error) -> bool {
    use object_store::Error::{PermissionDenied, Unauthenticated};
    matches!(error, PermissionDenied { .. } | Unauthenticated { .. }) || error.to_string().contains("403 Forbidden")
}

fn explained(error: &object_store::Error) -> String {
    use object_store::Error::{NotFound, Precondition};
    let text = causes(error);
    // The body of a refusal may repeat the request, with its session token.
    let (summary, body) = text.split_once('<').unwrap_or((&text, ""));
    let code = body.split_once("<Code>").and_then(|(_, rest)| rest.split_once('<')).map(|(code, _)| code);
    let code = code.map_or_else(String::new, |code| format!(" ({code})"));
    match error {
        _ if code.contains("NoSuchBucket") => "there is no such bucket; create it first".into(),
        NotFound { .. } => "there is no such object; check its name".into(),
        Precondition { .. } => "it changed while it was being read; run the command again".into(),
        _ if is_denial(error) => {
            format!("access is denied{code}; check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and the bucket's policy")
        }
        _ => format!("{}{code}; check AWS_ENDPOINT_URL and AWS_REGION, or try again later", summary.trim_end()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_machines_own_role_is_used_only_when_asked_for() {
        let none = AmazonS3Builder::new();
        assert!(is_anonymous(&none, None) && is_anonymous(&none, Some("true".into())));
        assert!(is_anonymous(&none.clone().with_config(Setting::RoleArn, "role"), None));
        assert!(!is_anonymous(&none, Some("False".into())) && !is_anonymous(&none.with_access_key_id("id"), None));
    }

    #[test]
    fn the_body_of_a_refusal_is_not_repeated() {
        let body = "400 Bad Request: <?xml?><Error><Code>ExpiredToken</Code><Token-0>hush</Token-0></Error>";
        let text = explained(&object_store::Error::Generic { store: "S3", source: body.into() });
        assert!(text.contains("400 Bad Request: (ExpiredToken)") && !text.contains("hush"), "{text}");
    }
}
