//! A second model, named in the environment.

use crate::support::*;

const STRONG_KEY: &str = "strong-key-0be97a34f625d1c";

#[test]
fn its_key_is_hidden_like_the_first_and_the_record_names_it() {
    let mut world = World::new();
    world.set_env("GITREINS_LLM_STRONG_MODEL", "large");
    world.set_env("GITREINS_LLM_STRONG_API_KEY", STRONG_KEY);
    world.set_env("COPY", STRONG_KEY);
    world.write("notes.txt", format!("It was {STRONG_KEY} all along.\n"));
    world.judge([shell("echo \"<$GITREINS_LLM_STRONG_API_KEY$COPY>\""), passing()]).exits(0);
    assert!(world.model.saw("<>") && world.model.saw("all along") && !world.model.saw(STRONG_KEY));
    let strong = &world.stored()["named_models"]["strong"];
    assert_eq!([&strong["model"], &strong["api_key_source"]], ["large", "GITREINS_LLM_STRONG_API_KEY"]);
}

#[test]
fn a_broken_setting_is_refused_unless_no_model_is_needed() {
    let mut world = World::new();
    world.set_env("GITREINS_LLM_STRONG_BASE_URL", "ftp://localhost");
    world.judge([passing()]).exits(2).says("GITREINS_LLM_STRONG_BASE_URL");
    assert!(world.model.requests().is_empty());
    world.set_criteria(&["`sh test.sh` exits 0"]);
    world.judge([]).exits(0).says("only the default model");
}
