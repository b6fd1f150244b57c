//! Puts a fault in words, with the setting that mends it.

use gitreins_core::text;
use reqwest::Url;

use super::address::public;
use super::endpoint::Endpoint;
use super::fault::{Fault, Kind};
use super::request::Failure;
use super::route::WRONG_ROUTE;
use super::transport::proxy_variable;
use super::variables::{API_KEY, BASE_URL, HEADERS, IDLE_TIMEOUT, MODEL, PROVIDER, TIMEOUT};

/// How much of a server's error is shown.
const SHOWN_BYTES: usize = 400;

/// `note` follows the cause, and says why there was no further attempt.
pub(super) fn failure(endpoint: &Endpoint, url: &Url, fault: &Fault, note: &str) -> Failure {
    let reason = match fault.kind {
        Kind::Overflow { window } => return Failure::Overflow { window },
        Kind::Auth => "provider_auth",
        Kind::Quota => "provider_quota",
        Kind::Declined => "provider_refusal",
        _ => "provider_error",
    };
    Failure::Fatal { reason, message: message(endpoint, url, fault, note) }
}

pub(super) fn message(endpoint: &Endpoint, url: &Url, fault: &Fault, note: &str) -> String {
    format!("the request to {} failed ({}){note}. {}.", public(url), cause(endpoint, fault), remedy(endpoint, fault))
}

/// The fault in the server's words, safe to show and to store.
pub(super) fn cause(endpoint: &Endpoint, fault: &Fault) -> String {
    // Redacted before it is cut, so that no half of a secret is left.
    let message = endpoint.redact(&fault.message);
    let message = text::one_line(&text::clip(message.trim(), SHOWN_BYTES));
    match fault.status.filter(|_| !fault.is_status_inferred) {
        Some(status) if message.is_empty() => format!("HTTP {status}"),
        Some(status) => format!("HTTP {status}: {message}"),
        None => message,
    }
}

fn remedy(endpoint: &Endpoint, fault: &Fault) -> String {
    let [url, provider, headers] = [BASE_URL, PROVIDER, HEADERS].map(|variable| endpoint.variable(variable));
    let key = endpoint.key.as_ref().map_or_else(|| endpoint.variable(API_KEY), |key| key.variable.clone());
    let model = format!("{} ({})", endpoint.variable(MODEL), endpoint.model);
    match (fault.kind, proxy_variable(&endpoint.base)) {
        (Kind::Auth | Kind::Rejected, _) if fault.mentions(&["anthropic-workspace-id"]) => {
            format!("Set {headers} to `anthropic-workspace-id: ID`")
        }
        (_, Some(proxy)) if fault.status == Some(407) => format!("Put the proxy's user and password in {proxy}"),
        (Kind::Auth, _) if endpoint.has_key() => format!("Check the key in {key}"),
        (Kind::Auth, _) => format!("The server wants a key: set {key}"),
        (Kind::Quota, _) => format!("Add credit to the account of the key in {key}, or raise its limit"),
        (Kind::Declined, _) => format!("The provider's filter declines this work: name another model in {model}"),
        (Kind::Rejected, _) if fault.mentions(WRONG_ROUTE) => format!("Check {url} and {provider}"),
        (Kind::NotFound, _) => format!("Check {url} and {model}"),
        (Kind::Redirected, _) => format!("Redirects are not followed: if you trust the new address, put it in {url}"),
        (Kind::Rejected | Kind::Overflow { .. }, _) => format!("Check {model} and {provider}"),
        (Kind::Garbled, _) => format!("Check {url} and {provider}"),
        (Kind::Unreachable, Some(proxy)) => format!("Check the proxy in {proxy}, NO_PROXY and {url}"),
        (Kind::Unreachable, None) => format!("Check that the server is running and that {url} is right"),
        (Kind::Untrusted, _) => "To trust your own certificate authority, add it to the system's store, or on Linux \
                                 name its PEM file in SSL_CERT_FILE"
            .into(),
        (Kind::TimedOut, _) => format!("Check the server, or allow more seconds in {}", endpoint.variable(TIMEOUT)),
        (Kind::Silent, _) => format!("Check the server, or allow more seconds in {}", endpoint.variable(IDLE_TIMEOUT)),
        (Kind::Transient, _) => "Try again later".into(),
    }
}
