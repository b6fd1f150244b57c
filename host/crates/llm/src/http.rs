//! What the clients of models and of registries have in common.

use std::time::Duration;

use anyhow::{Context, Result};
use reqwest::{Client, ClientBuilder, redirect};

pub use crate::asked_wait::in_headers as asked_wait;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);

/// A client that follows no redirect, since one could take credentials elsewhere.
pub fn client(adjust: impl FnOnce(ClientBuilder) -> ClientBuilder) -> Result<Client> {
    // This fails only when a provider is installed already.
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but it builds with any C compiler")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let builder = Client::builder()
        .user_agent(concat!("gitreins-host/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT);
    adjust(builder).build().context("cannot set up HTTPS: install the system's CA certificates, or check SSL_CERT_FILE")
}
