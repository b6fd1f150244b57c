//! Policies in OCI registries, in the CNCF layout for WebAssembly components.
//!
//! Nothing that a registry serves is used before its digest has been checked.

mod challenge;
mod credentials;
mod reference;
mod retry;
mod session;

use anyhow::{Context, Result, bail, ensure};
use gitreins_core::digest::sha256;
use gitreins_core::policy::Policy;
use gitreins_system::reactor::block_on;
use gitreins_wasm::{COMPONENT_BYTES, Interfaces};
use reqwest::Method;
use serde::Deserialize;
use serde_json::json;

pub use self::challenge::Challenge;
pub use self::reference::Reference;
pub(crate) use self::reference::SCHEME;
use self::reference::hex_of;
use self::session::{Access, Request, Session};

const MANIFEST_TYPE: &str = "application/vnd.oci.image.manifest.v1+json";
const CONFIG_TYPE: &str = "application/vnd.wasm.config.v0+json";
const LAYER_TYPE: &str = "application/wasm";
/// What tools wrote before the CNCF layout.
const OLDER_LAYER_TYPE: &str = "application/vnd.wasm.content.layer.v1+wasm";
const MAX_MANIFEST_BYTES: u64 = 4 << 20;

#[derive(Deserialize)]
struct Manifest {
    #[serde(default)]
    layers: Vec<Layer>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Layer {
    media_type: String,
    digest: String,
    size: u64,
}

/// The component that `reference` names.
pub fn pull(reference: &Reference) -> Result<Vec<u8>> {
    let work = async {
        let mut session = Session::new(reference, Access::Pull)?;
        let layer = layer(&mut session, reference).await?;
        let wanted = hex_of(&layer.digest)?;
        ensure!(layer.size <= COMPONENT_BYTES, "it is larger than {} MiB", COMPONENT_BYTES >> 20);
        let request = Request::new(Method::GET, reference.url(&format!("blobs/{}", layer.digest))?);
        let bytes = session.send(request, COMPONENT_BYTES).await?.body;
        let found = sha256(&bytes);
        ensure!(found == wanted, "its manifest names sha256 {wanted}, but the registry served sha256 {found}");
        ensure!(bytes.len() as u64 == layer.size, "its manifest gives {} bytes, not {}", layer.size, bytes.len());
        anyhow::Ok(bytes)
    };
    block_on(work).with_context(|| format!("cannot pull {reference}"))
}

/// The SHA-256 of the component that `reference` names now. Only the manifest is fetched.
pub(crate) fn component_digest(reference: &Reference) -> Result<String> {
    let work = async {
        let layer = layer(&mut Session::new(reference, Access::Pull)?, reference).await?;
        anyhow::Ok(hex_of(&layer.digest)?.to_owned())
    };
    block_on(work).with_context(|| format!("cannot look up {reference}"))
}

async fn layer(session: &mut Session<'_>, reference: &Reference) -> Result<Layer> {
    let request = Request::new(Method::GET, reference.manifest_url()?);
    let reply = session.send(Request { accept: MANIFEST_TYPE, ..request }, MAX_MANIFEST_BYTES).await?;
    let found = format!("sha256:{}", sha256(&reply.body));
    let announced = reply.header("docker-content-digest").filter(|digest| digest.starts_with("sha256:"));
    for wanted in reference.digest.as_deref().into_iter().chain(announced) {
        ensure!(found == wanted, "its manifest should be {wanted}, but the registry served {found}");
    }
    let manifest: Manifest = serde_json::from_slice(&reply.body).context("its manifest cannot be read")?;
    match <[Layer; 1]>::try_from(manifest.layers) {
        Ok([layer]) if [LAYER_TYPE, OLDER_LAYER_TYPE].contains(&layer.media_type.as_str()) => Ok(layer),
        _ => bail!("it is no WebAssembly component, which has just one layer, of type {LAYER_TYPE}"),
    }
}

/// Returns the reference by digest, which names this build for good.
pub fn push(reference: &Reference, policy: &Policy, interfaces: &Interfaces) -> Result<Reference> {
    let config = serde_json::to_vec(&json!({
        "created": chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Secs, true),
        "architecture": "wasm",
        "os": "wasip2",
        "layerDigests": [format!("sha256:{}", policy.sha256)],
        "component": {"exports": interfaces.exports, "imports": interfaces.imports},
    }))?;
    let manifest = serde_json::to_vec(&json!({
        "schemaVersion": 2,
        "mediaType": MANIFEST_TYPE,
        "config": {"mediaType": CONFIG_TYPE, "digest": format!("sha256:{}", sha256(&config)), "size": config.len()},
        "layers": [{
            "mediaType": LAYER_TYPE,
            "digest": format!("sha256:{}", policy.sha256),
            "size": policy.bytes.len(),
            // `oras pull` saves only a layer that has a title.
            "annotations": {"org.opencontainers.image.title": format!("{}.wasm", policy.about.name)},
        }],
        "annotations": {"org.opencontainers.image.version": policy.about.version},
    }))?;
    let work = async {
        ensure!(reference.digest.is_none(), "name a tag; the digest follows from what is pushed");
        let mut session = Session::new(reference, Access::Push)?;
        upload(&mut session, reference, &config).await?;
        upload(&mut session, reference, &policy.bytes).await?;
        let request = Request::new(Method::PUT, reference.manifest_url()?);
        session.send(Request { body: Some((MANIFEST_TYPE, manifest.as_slice())), ..request }, MAX_MANIFEST_BYTES).await
    };
    block_on(work).with_context(|| format!("cannot push to {reference}"))?;
    Ok(Reference { tag: None, digest: Some(format!("sha256:{}", sha256(&manifest))), ..reference.clone() })
}

async fn upload(session: &mut Session<'_>, reference: &Reference, bytes: &[u8]) -> Result<()> {
    const BYTES: &str = "application/octet-stream";
    let request = Request::new(Method::POST, reference.url("blobs/uploads/")?);
    let opened = session.send(Request { body: Some((BYTES, &bytes[..0])), ..request }, MAX_MANIFEST_BYTES).await?;
    let mut url = opened.location()?;
    url.query_pairs_mut().append_pair("digest", &format!("sha256:{}", sha256(bytes)));
    session.send(Request { body: Some((BYTES, bytes)), ..Request::new(Method::PUT, url) }, MAX_MANIFEST_BYTES).await?;
    Ok(())
}
