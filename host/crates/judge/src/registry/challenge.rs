//! Reads a `WWW-Authenticate` header.

use std::sync::LazyLock;

use anyhow::{Context, Result, bail};
use regex::Regex;
use reqwest::Url;

static PAIR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"([A-Za-z_]+) *= *(?:"([^"]*)"|([^, ]+))"#).expect("the pattern is a constant"));

/// The kind of login that a registry asks for.
pub enum Challenge {
    /// A user name and a password with each request.
    Basic,
    /// `realm` hands out tokens.
    Bearer {
        /// The address of the token service.
        realm: Url,
        /// The name that the token service knows the registry by.
        service: Option<String>,
    },
}

impl Challenge {
    /// Reads the header's value.
    pub fn parse(header: &str) -> Result<Self> {
        let (scheme, rest) = header.trim().split_once(' ').unwrap_or((header.trim(), ""));
        let parameter = |name: &str| {
            let pair = PAIR.captures_iter(rest).find(|pair| pair[1].eq_ignore_ascii_case(name))?;
            Some(pair.get(2).or(pair.get(3))?.as_str().to_owned())
        };
        match scheme.to_ascii_lowercase().as_str() {
            "basic" => Ok(Self::Basic),
            "bearer" => {
                let realm = parameter("realm").and_then(|realm| Url::parse(&realm).ok());
                let realm = realm.context("the registry asks for a token, but does not say where to get one")?;
                Ok(Self::Bearer { realm, service: parameter("service") })
            }
            _ => bail!("the registry asks for a login that is neither Basic nor Bearer"),
        }
    }
}
