//! One bucket of S3, or of a server that speaks its protocol. Keys with `/` stand for folders.

use std::{fs::File, io::Read, time::Duration};

use reqwest::{Method, StatusCode, Url, header};
use rusty_s3::{
    Bucket, Credentials, S3Action, UrlStyle,
    actions::{CreateMultipartUpload, ListObjectsV2, ListObjectsV2Response},
};
use samovar_runtime::{
    Scope, decrypt_password,
    files::{Facts, FileSystem},
    prelude::*,
    values::jiff::Timestamp,
};

use crate::{
    FOLDER, file_facts,
    http::{Client, Reply, Request, parse_url},
    is_plain_name, setting,
    web_files::facts_in_headers,
};

const SIGNED_FOR: Duration = Duration::from_secs(3600);
/// A larger file goes in parts of this size, or of as much more as fits it into S3's 10,000 parts.
const PART_BYTES: u64 = 16 << 20;
const MAX_PARTS: u64 = 10_000;

pub struct S3 {
    bucket: Bucket,
    keys: Credentials,
    client: Client,
}

impl S3 {
    /// Keys come from the address or from variables, and never from the machine's metadata service.
    pub fn new(bucket: &str, access_key: &str, secret_key: &str, scope: &Scope) -> Result<Self> {
        let variable = |name| setting(name, scope).map(|value| decrypt_password(&value));
        let keys =
            match (variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY"), variable("AWS_SESSION_TOKEN")) {
                _ if !access_key.is_empty() => Credentials::new(access_key, secret_key),
                (Some(key), Some(secret), Some(token)) => Credentials::new_with_token(key, secret, token),
                (Some(key), Some(secret), None) => Credentials::new(key, secret),
                _ => {
                    return Err(Error::new(
                        "S3 needs keys; set the variables AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
                    ));
                }
            };
        let region = variable("AWS_REGION").or_else(|| variable("AWS_DEFAULT_REGION")).unwrap_or("us-east-1".into());
        let own_server = variable("AWS_ENDPOINT_URL");
        // Amazon's certificates do not cover a bucket with a dot as a host's name.
        let style = if own_server.is_some() || bucket.contains('.') { UrlStyle::Path } else { UrlStyle::VirtualHost };
        let country = if region.starts_with("cn-") { ".cn" } else { "" };
        let endpoint = parse_url(&own_server.unwrap_or(format!("https://s3.{region}.amazonaws.com{country}")))?;
        let bucket = Bucket::new(endpoint, style, bucket.to_owned(), region).map_err(Error::new)?;
        Ok(Self { bucket, keys, client: Client::usual("", "", scope)? })
    }

    fn call(&self, method: Method, url: Url, body: Option<Vec<u8>>) -> Result<Reply> {
        let reply = self.client.insist(Request { body, ..Request::new(method, url) })?;
        if reply.status().is_success() { Ok(reply) } else { Err(refusal(reply)) }
    }

    fn page(&self, prefix: &str, after: Option<String>, most: usize) -> Result<ListObjectsV2Response> {
        let mut listing = self.bucket.list_objects_v2(Some(&self.keys));
        listing.with_prefix(prefix);
        listing.with_delimiter("/");
        listing.with_max_keys(most);
        after.into_iter().for_each(|token| listing.with_continuation_token(token));
        ListObjectsV2::parse_response(&self.call(Method::GET, listing.sign(SIGNED_FOR), None)?.text()?)
            .map_err(Error::new)
    }

    /// A page may be empty and still not the last, as where many keys were deleted.
    fn has_keys(&self, prefix: &str) -> Result<bool> {
        let mut after = None;
        loop {
            let page = self.page(prefix, after, 1)?;
            let has_some = !page.contents.is_empty() || !page.common_prefixes.is_empty();
            after = page.next_continuation_token;
            if has_some || after.is_none() {
                return Ok(has_some);
            }
        }
    }

    fn put_parts(&self, key: &str, upload: &str, from: &mut File, part_bytes: u64) -> Result<()> {
        let mut tags = Vec::new();
        while let Some(part) = Some(read_part(from, part_bytes)?).filter(|part| !part.is_empty()) {
            let url = self.bucket.upload_part(Some(&self.keys), key, tags.len() as u16 + 1, upload).sign(SIGNED_FOR);
            tags.push(self.call(Method::PUT, url, Some(part))?.header(header::ETAG).unwrap_or_default().to_owned());
        }
        let complete =
            self.bucket.complete_multipart_upload(Some(&self.keys), key, upload, tags.iter().map(String::as_str));
        // This one request can fail after its status has said 200.
        let answer = self.call(Method::POST, complete.sign(SIGNED_FOR), Some(complete.body().into()))?.text()?;
        tag_text(&answer, "Code").map_or(Ok(()), |code| Err(Error::new(format_args!("S3 answered {code}"))))
    }
}

pub(crate) fn read_part(from: &mut File, bytes: u64) -> Result<Vec<u8>> {
    let mut part = Vec::new();
    from.take(bytes).read_to_end(&mut part).map(|_| part).map_err(Error::new)
}

fn refusal(reply: Reply) -> Error {
    let region = reply.headers().get("x-amz-bucket-region").and_then(|region| region.to_str().ok());
    let advice = region.map(|region| format!("; the bucket's AWS_REGION is {region}")).unwrap_or_default();
    let status = reply.refusal();
    let body = reply.text().unwrap_or_default();
    let code = tag_text(&body, "Code").map(|code| format!(" ({code})")).unwrap_or_default();
    Error::new(format_args!("{status}{code}{advice}"))
}

fn tag_text<'a>(xml: &'a str, tag: &str) -> Option<&'a str> {
    xml.split_once(&format!("<{tag}>"))?.1.split('<').next()
}

fn key(path: &str) -> &str {
    path.trim_matches('/')
}

fn prefix(folder: &str) -> String {
    if key(folder).is_empty() { String::new() } else { format!("{}/", key(folder)) }
}

impl FileSystem for S3 {
    fn facts(&self, path: &str) -> Result<Option<Facts>> {
        if key(path).is_empty() {
            return Ok(Some(FOLDER));
        }
        let url = self.bucket.head_object(Some(&self.keys), key(path)).sign(SIGNED_FOR);
        let reply = self.client.insist(Request::new(Method::HEAD, url))?;
        let found = reply.status().is_success().then(|| facts_in_headers(&reply));
        // Some servers answer for a folder as for an empty file.
        if found.is_some_and(|facts| facts.size > 0) {
            return Ok(found);
        }
        if found.is_none() && !matches!(reply.status(), StatusCode::NOT_FOUND | StatusCode::FORBIDDEN) {
            return Err(refusal(reply));
        }
        Ok(if self.has_keys(&prefix(path))? { Some(FOLDER) } else { found })
    }

    fn list(&self, folder: &str) -> Result<Vec<(String, Facts)>> {
        let prefix = prefix(folder);
        let mut listed = Vec::new();
        let mut after = None;
        loop {
            let page = self.page(&prefix, after, 1000)?;
            let files = page.contents.into_iter().map(|file| {
                let modified = file.last_modified.and_then(|time| time.parse().ok()).map(Timestamp::as_millisecond);
                (file.key, file_facts(file.size.unwrap_or(0), modified))
            });
            for (key, facts) in files.chain(page.common_prefixes.into_iter().map(|folder| (folder.prefix, FOLDER))) {
                let name = key.strip_prefix(&prefix).unwrap_or_default().trim_end_matches('/');
                listed.extend(is_plain_name(name).then(|| (name.to_owned(), facts)));
            }
            after = page.next_continuation_token;
            if after.is_none() {
                return Ok(listed);
            }
        }
    }

    fn get(&self, path: &str, into: &mut File) -> Result<()> {
        self.call(Method::GET, self.bucket.get_object(Some(&self.keys), key(path)).sign(SIGNED_FOR), None)?
            .copy_to(into)
    }

    fn put(&self, path: &str, from: &mut File) -> Result<()> {
        let key = key(path);
        let keys = Some(&self.keys);
        let size = from.metadata().map_err(Error::new)?.len();
        if size <= PART_BYTES {
            let url = self.bucket.put_object(keys, key).sign(SIGNED_FOR);
            return self.call(Method::PUT, url, Some(read_part(from, size)?)).map(drop);
        }
        let started =
            self.call(Method::POST, self.bucket.create_multipart_upload(keys, key).sign(SIGNED_FOR), Some(Vec::new()))?;
        let upload = CreateMultipartUpload::parse_response(&started.text()?).map_err(Error::new)?;
        self.put_parts(key, upload.upload_id(), from, PART_BYTES.max(size.div_ceil(MAX_PARTS))).inspect_err(|_| {
            _ = self.call(
                Method::DELETE,
                self.bucket.abort_multipart_upload(keys, key, upload.upload_id()).sign(SIGNED_FOR),
                None,
            );
        })
    }

    fn delete(&self, path: &str) -> Result<()> {
        self.call(Method::DELETE, self.bucket.delete_object(Some(&self.keys), key(path)).sign(SIGNED_FOR), None)
            .map(drop)
    }

    /// A folder is there once a key starts with its name.
    fn make_folder(&self, _: &str) -> Result<()> {
        Ok(())
    }

    fn make_folders(&self, _: &str) -> Result<()> {
        Ok(())
    }
}
