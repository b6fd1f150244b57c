//! Extra headers and proxies.

use super::error;
use crate::support::*;

/// No such host can exist, so only a proxy can answer for it.
pub const HOST: &str = "model.invalid";

#[test]
fn extra_headers_reach_the_server_and_nothing_else() {
    let (mut world, secret) = (World::new(), "wrkspc_01Zq7Zq7Zq7");
    world.set_env(
        "GITREINS_LLM_HEADERS",
        format!("anthropic-workspace-id: {secret}\r\n\r\nX-Title: subtract(a, b)\r\n"),
    );
    world.write("notes.txt", format!("It was {secret} all along.\n"));
    world.judge([shell("echo \"<$GITREINS_LLM_HEADERS>\""), passing()]).exits(0);
    let request = world.model.request(1);
    assert_eq!([&request.headers["anthropic-workspace-id"], &request.headers["x-title"]], [secret, "subtract(a, b)"]);
    assert!(request.mentions("<>") && request.mentions("subtract(a, b)") && !request.mentions(secret));

    world.judge([error(401, &format!("{secret} is unknown"))]).exits(3).says("is unknown").never_says(secret);
    world.run(&["doctor", "--offline"]).exits(0).says("anthropic-workspace-id").never_says(secret);
    world.set_env("GITREINS_LLM_HEADERS", secret);
    world.judge([passing()]).exits(2).says("line 1 of GITREINS_LLM_HEADERS").never_says(secret);
}

#[test]
fn a_request_goes_through_the_proxy_with_its_password() {
    let mut world = World::new();
    world.set_env("GITREINS_LLM_BASE_URL", format!("http://{HOST}/v1"));
    world.set_env("http_proxy", world.model.url().replace("//", "//me:pw@").replace("/v1", ""));
    world.judge([passing()]).exits(0);
    let request = world.model.request(0);
    assert_eq!(request.path, format!("http://{HOST}/v1/chat/completions"));
    assert_eq!(request.headers["proxy-authorization"], "Basic bWU6cHc=");
    world.judge([http(407, "")]).exits(3).says("password in http_proxy");
}
