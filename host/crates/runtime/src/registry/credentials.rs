//! Finds what `docker login` has stored for a registry.

use std::collections::HashMap;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;

use crate::input;

const MAX_CONFIG_BYTES: usize = 1 << 20;
/// The user name by which a helper marks its secret as an identity token.
const TOKEN_USER: &str = "<token>";

pub(super) enum Credentials {
    /// The value of an `Authorization` header.
    Basic(String),
    /// An OAuth refresh token.
    IdentityToken(String),
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct DockerConfig {
    auths: HashMap<String, Login>,
    cred_helpers: HashMap<String, String>,
    creds_store: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Login {
    auth: String,
    username: String,
    password: String,
    identitytoken: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct HelperAnswer {
    username: String,
    secret: String,
}

impl Credentials {
    pub fn stored_for(server: &str) -> Result<Option<Self>> {
        let folder = std::env::var_os("DOCKER_CONFIG").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let Some(folder) = folder.or_else(|| Some(std::env::home_dir()?.join(".docker"))) else { return Ok(None) };
        let path = folder.join("config.json");
        let text = input::read(&path, MAX_CONFIG_BYTES)?.filter(|text| !text.trim().is_empty());
        let Some(text) = text else { return Ok(None) };
        // The parser's own message could quote a secret.
        let config: DockerConfig = serde_json::from_str(&text)
            .map_err(|error| anyhow!("{} is no Docker config: see line {}", path.display(), error.line()))?;
        let helper = config.cred_helpers.get(server).unwrap_or(&config.creds_store);
        if !helper.is_empty()
            && let Some(found) = Self::from_helper(helper, server)?
        {
            return Ok(Some(found));
        }
        let on_same_host = || config.auths.iter().find(|(key, _)| host_of(key) == host_of(server)).map(|(_, it)| it);
        Ok(config.auths.get(server).or_else(on_same_host).and_then(Self::from_login))
    }

    fn from_login(login: &Login) -> Option<Self> {
        if !login.identitytoken.is_empty() {
            Some(Self::IdentityToken(login.identitytoken.clone()))
        } else if !login.auth.is_empty() {
            Some(Self::Basic(format!("Basic {}", login.auth.trim())))
        } else {
            (!login.username.is_empty()).then(|| Self::basic(&login.username, &login.password))
        }
    }

    fn from_helper(helper: &str, server: &str) -> Result<Option<Self>> {
        let program = format!("docker-credential-{helper}");
        let ask = || {
            let mut command = Command::new(&program);
            let mut child = command.arg("get").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
            // If it stops reading, its exit status tells why.
            let _ = child.stdin.take().map(|mut pipe| pipe.write_all(server.as_bytes()));
            child.wait_with_output()
        };
        let ended = ask().with_context(|| format!("cannot run {program}, which Docker's config names"))?;
        if !ended.status.success() {
            let said = String::from_utf8_lossy(&ended.stdout);
            ensure!(said.contains("credentials not found"), "{program} failed: {}", said.trim());
            return Ok(None);
        }
        let HelperAnswer { username, secret } =
            serde_json::from_slice(&ended.stdout).map_err(|_| anyhow!("{program} gave no user name and secret"))?;
        Ok(Some(if username == TOKEN_USER { Self::IdentityToken(secret) } else { Self::basic(&username, &secret) }))
    }

    fn basic(user: &str, password: &str) -> Self {
        Self::Basic(format!("Basic {}", STANDARD.encode(format!("{user}:{password}"))))
    }
}

/// Older versions of Docker store a whole URL.
fn host_of(key: &str) -> &str {
    key.split_once("://").map_or(key, |(_, rest)| rest).split('/').next().unwrap_or_default()
}
