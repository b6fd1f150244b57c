//! Base URLs as people type them, and the routes below them.

use std::net::IpAddr;

use anyhow::{Result, ensure};
use reqwest::Url;

use super::format::Format;
use super::servers::{DEPLOYMENTS, Server};

const LOCAL_SUFFIXES: [&str; 4] = [".local", ".internal", ".lan", ".home.arpa"];

/// The URL without a route or a trailing slash, and the format that it stands for, if any.
pub(super) fn parse_base(value: &str) -> Result<(Url, Option<Format>)> {
    let mut url = parse_url(value)?;
    let (path, server) = (url.path().trim_end_matches('/').to_owned(), Server::at(&url));
    let routed = Format::ALL.into_iter().find_map(|format| Some((path.strip_suffix(format.route())?, Some(format))));
    let address = public(&url).to_lowercase();
    let anthropic = address.contains("anthropic.com")
        || address.contains("claude")
        || path.ends_with("/anthropic")
        || server.anthropic_path == Some(&path);
    let (path, format) = routed.unwrap_or((&path, if anthropic { Some(Format::Anthropic) } else { server.format }));
    url.set_path(path.trim_end_matches('/'));
    Ok((url, format))
}

/// The URL of `route`, such as `/models`, where the server at `base` speaks `format`.
pub(super) fn below(base: &Url, format: Format, route: &str) -> Url {
    let (mut url, server, path) = (base.clone(), Server::at(base), base.path().trim_end_matches('/'));
    let root = match (format, path, path.split_once(DEPLOYMENTS)) {
        (Format::Anthropic, "" | "/anthropic", _) => server.anthropic_path.unwrap_or(path).to_owned(),
        // Azure serves this format only under its newer path, which takes no version in the query.
        (Format::Responses, _, Some((before, _))) => {
            let kept = base.query().unwrap_or_default().split('&').filter(|pair| !pair.starts_with("api-version="));
            url.set_query(Some(kept.collect::<Vec<_>>().join("&")).filter(|query| !query.is_empty()).as_deref());
            format!("{before}/openai/v1")
        }
        (_, "", _) => server.openai_path.to_owned(),
        _ => path.to_owned(),
    };
    url.set_path(&format!("{root}{route}"));
    url
}

/// The Azure deployment that a base URL names.
pub(super) fn deployment(base: &Url) -> Option<&str> {
    base.path().split_once(DEPLOYMENTS)?.1.split('/').next()
}

fn parse_url(value: &str) -> Result<Url> {
    ensure!(!value.contains(char::is_whitespace), "it holds a space");
    if value.contains("://") {
        let url = Url::parse(value)?;
        ensure!(matches!(url.scheme(), "http" | "https"), "it must start with http:// or https://");
        return Ok(url);
    }
    // A bare word may be a key in the wrong variable, which must not be looked up as a host.
    let url = Url::parse(&format!("http://{value}"))?;
    let host = url.host_str().unwrap_or_default();
    let is_address = value.starts_with(host) && (host.contains('.') || url.port().is_some() || is_loopback(&url));
    ensure!(is_address, "it must start with http:// or https://");
    Ok(if is_local(&url) { url } else { Url::parse(&format!("https://{value}"))? })
}

/// A URL without its credentials and query.
pub(super) fn public(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path().trim_end_matches('/'))
}

fn ip_address(url: &Url) -> Option<IpAddr> {
    url.host_str()?.trim_matches(['[', ']']).parse().ok().map(|address: IpAddr| address.to_canonical())
}

pub(super) fn is_loopback(url: &Url) -> bool {
    let name = url.domain().unwrap_or_default().trim_end_matches('.');
    ip_address(url).is_some_and(|address| address.is_loopback() || address.is_unspecified())
        || name.rsplit('.').next() == Some("localhost")
}

/// Whether the server is on this machine or its private network.
pub(super) fn is_local(url: &Url) -> bool {
    let name = url.domain().unwrap_or_default().trim_end_matches('.');
    is_loopback(url)
        || match ip_address(url) {
            // 100.64.0.0/10 is where mesh VPNs put their hosts.
            Some(IpAddr::V4(address)) => address.is_private() || matches!(address.octets(), [100, 64..=127, ..]),
            Some(IpAddr::V6(address)) => address.is_unique_local(),
            None => !name.contains('.') || LOCAL_SUFFIXES.iter().any(|suffix| name.ends_with(suffix)),
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_clouds_addresses_lead_to_their_routes() {
        let (azure, runtime) = ("https://r.openai.azure.com", "https://bedrock-runtime.us-east-1.amazonaws.com");
        let (foundry, mantle) = ("https://r.services.ai.azure.com", "https://bedrock-mantle.us-east-1.api.aws");
        for (host, typed, routed) in [
            (azure, "/", "/openai/v1/chat/completions"),
            (azure, "/openai/v1/responses", "/openai/v1/responses"),
            (azure, "/openai/deployments/d?api-version=1", "/openai/deployments/d/chat/completions?api-version=1"),
            (foundry, "/anthropic", "/anthropic/v1/messages"),
            (runtime, "", "/openai/v1/chat/completions"),
            (mantle, "", "/v1/chat/completions"),
            (mantle, "/anthropic/v1", "/anthropic/v1/messages"),
        ] {
            let (base, format) = parse_base(&format!("{host}{typed}")).unwrap();
            assert_eq!(below(&base, format.unwrap(), format.unwrap().route()).as_str(), format!("{host}{routed}"));
        }
    }
}
