//! Finds what `docker login` has stored for a registry.

use std::io::Write;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use gitreins_system::{environment, input, places};
use serde::Deserialize;
use serde_json::Value;

const MAX_CONFIG_BYTES: usize = 1 << 20;
/// The user name by which a helper marks its secret as an identity token.
const TOKEN_USER: &str = "<token>";

pub(super) enum Credentials {
    /// The value of an `Authorization` header.
    Basic(String),
    /// An OAuth refresh token.
    IdentityToken(String),
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct HelperAnswer {
    username: String,
    secret: String,
}

impl Credentials {
    pub fn stored_for(server: &str) -> Result<Option<Self>> {
        let folder = environment::path("DOCKER_CONFIG");
        let Some(folder) = folder.or_else(|| Some(places::home()?.join(".docker"))) else { return Ok(None) };
        let path = folder.join("config.json");
        let text = input::read(&path, MAX_CONFIG_BYTES)?.filter(|text| !text.trim().is_empty());
        let Some(text) = text else { return Ok(None) };
        let config: Value = serde_json::from_str(&text).with_context(|| format!("{} is not JSON", path.display()))?;
        let helper = entry_for(server, &config["credHelpers"]).unwrap_or(&config["credsStore"]);
        if let Some(helper) = helper.as_str().filter(|helper| !helper.is_empty())
            && let Some(found) = Self::from_helper(helper, server)?
        {
            return Ok(Some(found));
        }
        Ok(entry_for(server, &config["auths"]).and_then(Self::from_login))
    }

    fn from_login(login: &Value) -> Option<Self> {
        let field = |name: &str| login[name].as_str().filter(|text| !text.is_empty());
        (field("identitytoken").map(|token| Self::IdentityToken(token.into())))
            .or_else(|| Some(Self::Basic(format!("Basic {}", field("auth")?.trim()))))
            .or_else(|| Some(Self::basic(field("username")?, field("password").unwrap_or_default())))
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

fn entry_for<'a>(server: &str, entries: &'a Value) -> Option<&'a Value> {
    let entries = entries.as_object()?;
    let on_same_host = || entries.iter().find(|(key, _)| host_of(key).eq_ignore_ascii_case(host_of(server)));
    entries.get(server).or_else(|| Some(on_same_host()?.1))
}

/// Older versions of Docker store a whole URL.
fn host_of(key: &str) -> &str {
    key.split_once("://").map_or(key, |(_, rest)| rest).split('/').next().unwrap_or_default()
}
