//! Logins, retries, redirects and wrong bytes, against scripted registries on loopback.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use super::{LOCK, build, sha256};
use crate::support::World;
use crate::support::web::{Reply, Server, ok, serve};

/// `me:secret`.
const BASIC: &str = "bWU6c2VjcmV0";

fn challenge(with: &str) -> Reply {
    (format!("401 Unauthorized\r\nWWW-Authenticate: {with}"), Vec::new())
}

fn manifest(component: &[u8]) -> String {
    let digest = format!("sha256:{}", sha256(component));
    json!({"layers": [{"mediaType": "application/wasm", "digest": digest, "size": component.len()}]}).to_string()
}

/// Asks for `authorization`, and then sends the caller to `storage` for the component.
fn registry(component: &[u8], asks: String, authorization: String, storage: &Server) -> Server {
    let (manifest, storage) = (manifest(component), storage.address.clone());
    serve(move |head| match (head.contains(&authorization), head.contains("/manifests/")) {
        (false, _) => challenge(&asks),
        (true, true) => ok(manifest.clone()),
        (true, false) => (format!("307 Temporary Redirect\r\nLocation: http://{storage}/blob"), Vec::new()),
    })
}

#[test]
fn a_token_is_fetched_with_stored_credentials_and_follows_no_redirect() {
    let world = World::new();
    let component = build(&world, "one");
    let served = component.clone();
    let storage = serve(move |_| ok(served.clone()));
    let tokens =
        serve(|head| if head.contains(BASIC) { ok(r#"{"access_token": "t0ken"}"#) } else { challenge("Basic") });
    let asks = format!(r#"Bearer realm="http://{}/token",service="gate""#, tokens.address);
    let registry = registry(&component, asks, "Bearer t0ken".into(), &storage);
    let reference = format!("oci://{}/team/gate", registry.address);

    world.run(&["policy", "pin", &reference]).exits(2).says("docker login");
    let login = json!({"auth": BASIC, "identitytoken": null});
    let config =
        json!({"auths": {format!("http://{}/v1/", registry.address): login}, "credHelpers": null, "credsStore": null});
    world.write(world.home.join(".docker/config.json"), format!("\u{feff}{config}"));
    world.run(&["policy", "pin", &reference]).exits(0);
    assert!(tokens.heads.lock().unwrap()[1].contains("scope=repository%3Ateam%2Fgate%3Apull&service=gate"));
    let heads = storage.heads.lock().unwrap();
    assert!(heads.len() == 1 && !heads[0].to_lowercase().contains("authorization"), "{heads:?}");
}

#[test]
fn a_helper_is_asked_and_another_hosts_challenge_is_not_answered() {
    let mut world = World::new();
    let tokens = serve(|_| ok(r#"{"token": "t0ken"}"#));
    let asks = format!(r#"Bearer realm="http://{}/token""#, tokens.address);
    let storage = serve(move |_| challenge(&asks));
    let registry = registry(&build(&world, "one"), r#"Basic realm="gate""#.into(), BASIC.into(), &storage);
    let helper = world.home.join("docker-credential-test");
    world.write(&helper, "#!/bin/sh\ncat >/dev/null\necho '{\"Username\": \"me\", \"Secret\": \"secret\"}'\n");
    fs::set_permissions(&helper, fs::Permissions::from_mode(0o755)).unwrap();
    world.write(world.home.join(".docker/config.json"), r#"{"credsStore": "test"}"#);
    let path = format!("{}:{}", world.home.display(), std::env::var("PATH").unwrap());
    world.set_env("PATH", path);

    world.run(&["policy", "pin", &format!("oci://{}/team/gate", registry.address)]).exits(2).says(&storage.address);
    assert_eq!([storage.heads.lock().unwrap().len(), tokens.heads.lock().unwrap().len()], [1, 0]);
}

#[test]
fn wrong_bytes_and_bad_references_change_nothing() {
    let world = World::new();
    let (one, two) = (build(&world, "one"), build(&world, "two"));
    let listed = manifest(&one);
    let registry = serve(move |head| if head.contains("/manifests/") { ok(listed.clone()) } else { ok(two.clone()) });
    let pin = |rest: &str| world.run(&["policy", "pin", &format!("oci://{}{rest}", registry.address)]);
    pin("/gate:stable").exits(2).says(&sha256(&one));
    pin(&format!("/gate@sha256:{}", "0".repeat(64))).exits(2).says("its manifest should be");
    for rest in ["", "/Gate", "/a/../b", "/gate:-x", "/gate@sha256:12", "/gate?x=1"] {
        pin(rest).exits(2).says("is no registry reference");
    }
    assert!(!world.repo.join(LOCK).exists());
}

/// Serves `component` to a request that `refuse` has no other answer for.
fn public_registry(component: Vec<u8>, refuse: impl Fn(&str) -> Option<Reply> + Send + 'static) -> Server {
    let listed = manifest(&component);
    let content =
        move |head: &str| if head.contains("/manifests/") { ok(listed.clone()) } else { ok(component.clone()) };
    serve(move |head| refuse(head).unwrap_or_else(|| content(head)))
}

fn status(line: &str) -> Reply {
    (line.into(), Vec::new())
}

#[test]
fn a_public_policy_is_pulled_whatever_is_wrong_with_the_stored_login() {
    let world = World::new();
    // As ghcr.io does, it refuses a stale login where it would serve a stranger.
    let tokens = serve(|head| match head.contains(BASIC) || head.starts_with("POST") || head.contains("private") {
        true => status("403 Forbidden"),
        false => ok(r#"{"token": "t0ken"}"#),
    });
    let asks = format!(r#"Bearer realm="http://{}/token""#, tokens.address);
    let registry =
        public_registry(build(&world, "one"), move |head| (!head.contains("t0ken")).then(|| challenge(&asks)));
    let (address, named) = (&registry.address, |name: &str| format!("oci://{}/{name}", registry.address));
    for (config, advice) in [
        (json!({"auths": {address: {"auth": BASIC}}}).to_string(), "docker logout"),
        (json!({"auths": {address: {"identitytoken": "stale"}}}).to_string(), "docker logout"),
        (json!({"credsStore": "not-installed"}).to_string(), "cannot run the credential helper"),
        ("{".into(), ".docker/config.json"),
    ] {
        world.write(world.home.join(".docker/config.json"), config);
        world.run(&["policy", "inspect", &named("gate")]).exits(0);
        world.run(&["policy", "inspect", &named("private")]).exits(2).says(advice);
        world.run(&["policy", "push", "../one.wasm", &named("gate")]).exits(2).says(advice);
    }
}

#[test]
fn a_busy_registry_is_asked_again_but_not_for_ever() {
    let world = World::new();
    let asked = AtomicUsize::new(0);
    let registry = public_registry(build(&world, "one"), move |head| match asked.fetch_add(1, Ordering::Relaxed) {
        _ if head.contains("/down/") => Some(status("503 Service Unavailable\r\nRetry-After: 0")),
        _ if head.contains("/spent/") => Some(status("429 Too Many Requests\r\nRetry-After: 3600")),
        0 => Some(status("429 Too Many Requests\r\nRetry-After: 0")),
        1 | 3 => Some(status("502 Bad Gateway")),
        _ => None,
    });
    for (name, code, words, requests) in
        [("gate", 0, "frugal", 5), ("down", 2, "503", 5), ("spent", 2, "try again later", 1)]
    {
        world.run(&["policy", "pin", &format!("oci://{}/{name}", registry.address)]).exits(code).says(words);
        assert_eq!(registry.heads.lock().unwrap().drain(..).count(), requests, "{name}");
    }
}

#[test]
fn a_manifest_past_the_limit_is_refused() {
    let registry = serve(|_| ok(vec![b' '; (4 << 20) + 1]));
    World::new().run(&["policy", "pin", &format!("oci://{}/gate", registry.address)]).exits(2).says("more than 4 MiB");
}
