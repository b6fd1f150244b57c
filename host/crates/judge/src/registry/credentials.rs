//! Finds what `docker login` has stored for a registry.

use anyhow::{Result, bail};
use docker_credential::{CredentialRetrievalError, DockerCredential};
use gitreins_core::text;
use gitreins_system::{environment, input, places};

const MAX_CONFIG_BYTES: usize = 1 << 20;

/// The login for `server`, from Docker's config or the credential helper that the config names.
pub(super) fn stored_for(server: &str) -> Result<Option<DockerCredential>> {
    let folder = environment::path("DOCKER_CONFIG").or_else(|| Some(places::home()?.join(".docker")));
    let Some(path) = folder.map(|folder| folder.join("config.json")) else { return Ok(None) };
    let config = input::read(&path, MAX_CONFIG_BYTES)?.filter(|text| !text.trim().is_empty());
    let Some(config) = config else { return Ok(None) };
    let cause = match docker_credential::get_credential_from_reader(config.as_bytes(), server) {
        Ok(login) => return Ok(Some(login)),
        Err(CredentialRetrievalError::NoCredentialConfigured) => return Ok(None),
        Err(CredentialRetrievalError::HelperFailure { stdout, .. }) if stdout.contains("credentials not found") => {
            return Ok(None);
        }
        Err(CredentialRetrievalError::HelperCommunicationError) => {
            "cannot run the credential helper that it names".into()
        }
        Err(error) => text::one_line(&error.to_string()),
    };
    bail!("cannot get the login for {server} from {}: {cause}", path.display())
}
