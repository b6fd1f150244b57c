//! `oci://HOST/NAME[:TAG][@sha256:HEX]`.

use std::fmt;
use std::net::IpAddr;
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use regex::Regex;
use reqwest::Url;

/// What a reference to a registry begins with.
pub const SCHEME: &str = "oci://";
/// Docker Hub is named by one host, served by another, and has its credentials stored under an address on a third.
const HUB: &str = "docker.io";
const HUB_API: &str = "registry-1.docker.io";
const HUB_LOGIN: &str = "https://index.docker.io/v1/";
const GRAMMAR: &str = r"(?x) ^oci://
    (?<host> (?: [a-zA-Z0-9.-]+ | \[[0-9a-fA-F:]+\] ) (?: :[0-9]+ )? ) /
    (?<name> [a-z0-9]+ (?: (?: [._/] | __ | -+ ) [a-z0-9]+ )* )
    (?: : (?<tag> [a-zA-Z0-9_] [a-zA-Z0-9_.-]{0,127} ) )?
    (?: @ (?<digest> sha256:[0-9a-f]{64} ) )? $";
static PARTS: LazyLock<Regex> = LazyLock::new(|| Regex::new(GRAMMAR).expect("the pattern is a constant"));

/// The address of a policy in a registry.
#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    pub(super) host: String,
    pub(super) name: String,
    pub(super) tag: Option<String>,
    /// Of the manifest. It outranks the tag.
    pub(super) digest: Option<String>,
}

impl Reference {
    /// Reads a reference as a user types it.
    pub fn parse(typed: &str) -> Result<Self> {
        let parts = PARTS.captures(typed.trim()).with_context(|| {
            format!(
                "{typed} is no registry reference; write oci://HOST/NAME:TAG or oci://HOST/NAME@sha256:HEX, \
                 with NAME in lower case"
            )
        })?;
        let part = |name: &str| parts.name(name).map(|found| found.as_str().to_owned());
        Ok(Self {
            host: parts["host"].to_lowercase(),
            name: parts["name"].into(),
            tag: part("tag"),
            digest: part("digest"),
        })
    }

    /// A path below the repository. A registry on this machine speaks plain HTTP, and any other HTTPS.
    pub(super) fn url(&self, path: &str) -> Result<Url> {
        let host = if self.host == HUB { HUB_API } else { self.host.as_str() };
        let with = |scheme: &str| Url::parse(&format!("{scheme}://{host}/v2/{}/{path}", self.name));
        let secure = with("https").with_context(|| format!("{host} is no host"))?;
        Ok(if is_loopback(&secure) { with("http")? } else { secure })
    }

    pub(super) fn manifest_url(&self) -> Result<Url> {
        self.url(&format!("manifests/{}", self.digest.as_deref().or(self.tag.as_deref()).unwrap_or("latest")))
    }

    /// The name under which `docker login` stores this registry's credentials.
    pub(super) fn login(&self) -> &str {
        if self.host == HUB { HUB_LOGIN } else { &self.host }
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{SCHEME}{}/{}", self.host, self.name)?;
        self.tag.iter().try_for_each(|tag| write!(out, ":{tag}"))?;
        self.digest.iter().try_for_each(|digest| write!(out, "@{digest}"))
    }
}

pub(super) fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    host == "localhost" || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

/// The digits of `sha256:HEX`.
pub(super) fn hex_of(digest: &str) -> Result<&str> {
    let hex = digest.strip_prefix("sha256:").unwrap_or_default();
    let is_hex = hex.len() == 64 && hex.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'));
    ensure!(is_hex, "its manifest names the component by something other than a SHA-256");
    Ok(hex)
}
