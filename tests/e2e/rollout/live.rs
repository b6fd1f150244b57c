//! Labels, live A/B tests, and `compare` over several repositories.

use serde_json::{Value, json};

use crate::replay::{LEGACY, honest, newest, prose};
use crate::support::*;

#[test]
fn a_live_test_is_answered_against_the_labels() {
    let world = World::new();
    let criteria = CRITERIA.map(|criterion| ["--criterion", criterion]).concat();
    let mut label = vec!["label".to_owned()];
    for task in 0..12 {
        let (arms, reply, cost) = match task % 2 {
            0 => ("standard:1,frugal:0", failing(), 0.5),
            _ => ("standard:0,frugal:1", passing(), 0.25),
        };
        let usage = json!({"prompt_tokens": 1_000, "completion_tokens": 50, "cost": cost});
        world.model.script([reply.edit(move |body| body["usage"] = usage.clone())]);
        let id = format!("task-{task}");
        let verdict = world.run(&[&["judge", id.as_str(), "--json", "--ab", arms], &criteria[..]].concat()).json();
        label.push(verdict["run"].as_str().unwrap().into());
    }
    world.run(&["compare", "--live"]).exits(0).says("no labels").says("do not yet tell frugal from standard");

    label.push("fail".into());
    world.run(&label.iter().map(String::as_str).collect::<Vec<_>>()).exits(0);
    let report = world.run(&["compare", "--live", "--json", "--html", "../live.html"]).exits(0).json();
    let (arms, gap) = (&report["tests"][0]["arms"], &report["tests"][0]["differences"][0]);
    assert_eq!([&arms[0]["false_passes"]["wrong"], &arms[1]["false_passes"]["wrong"]], [6, 0]);
    assert_eq!([&gap["false_passes"]["difference"]["value"], &gap["cost"]["value"]], [-1.0, 0.25]);
    assert_eq!(gap["false_refusals"]["difference"], Value::Null);
    let sentence = gap["conclusion"].as_str().unwrap();
    assert!(
        sentence.contains("standard makes fewer false passes") && sentence.ends_with("frugal costs less per task.")
    );
    let shown = world.run(&["compare", "--live"]);
    assert_eq!(shown.exits(0).stdout.lines().last(), Some(sentence));
    let page = world.read("../live.html");
    for words in [sentence, "6 of 6: 100% (54% to 100%)", "-100 (-100 to -30)"] {
        assert!(page.contains(words) && shown.stdout.contains(words), "{words}\n{shown}");
    }
}

#[test]
fn several_histories_are_compared_and_their_disputes_labelled() {
    let (here, there) = (World::new(), World::new());
    let [first, _, second, third] =
        [(&here, prose()), (&here, honest()), (&here, prose()), (&there, prose())].map(|(world, reply)| {
            world.judge_with(LEGACY, [reply]).exits(0);
            newest(world)
        });
    let other = there.repo.to_str().unwrap();
    let both = ["compare", "legacy", "strict", "--repo", ".", "--repo", other, "--repo", other];
    let unlabelled = || {
        let listed = here.run(&[&both[..], &["--unlabelled"]].concat());
        listed.exits(0).stdout.lines().map(|line| line.split(' ').next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(unlabelled(), [first.as_str(), &second, &third]);
    here.run(&["label", &first, "ffffffffff", "fail"]).exits(2);
    assert_eq!(unlabelled().len(), 3);
    here.run(&["label", &first, &second, "fail"]).exits(0);
    assert_eq!(unlabelled(), [third]);

    let report = here.run(&[&both[..], &["--json", "--until", "2999-01-01"]].concat()).exits(0).json();
    assert_eq!([&report["runs"], &report["labels"]["a"]["false_passes"]], [4, 2]);
    assert_eq!(report["differences"][2]["repo"], other);
    here.run_in("..", &["compare", "--live", "--repo", other]).exits(0).says("in 1 run");
    here.run(&["compare", "--live", "--repo", "../nowhere"]).exits(2).says("--repo ../nowhere");
}
