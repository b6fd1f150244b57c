//! Final messages as models write them, and what each must come to.

mod doubts;
mod fields;
mod references;

use super::{PassRule, ScoredVerdict, StandardVerdict};
use crate::testing::FakeRun;
use crate::{Finding, Reading, Reply, Ruling, Run, Status, Stop, Verdict};

const CRITERIA: [&str; 3] =
    ["parse returns the number in its argument", "the manual explains how parsing behaves", "print keeps its format"];
const DETAILS: [&str; 3] = ["num.py:6 returns int(text)", "MANUAL.md:3 covers parse", "num.py:2 is untouched"];

fn run() -> FakeRun {
    FakeRun::new(&CRITERIA).written("num.py", "def show(n):\n    print(n)\nlog('could not verify digits')\n")
}

/// Items with these labels, which are JSON, and statuses.
fn items(labels: &[&str], statuses: &[&str]) -> String {
    let item =
        |((label, status), detail)| format!(r#"{{"criterion": {label}, "detail": "{detail}", "status": "{status}"}}"#);
    labels.iter().zip(statuses).zip(DETAILS.iter().cycle()).map(item).collect::<Vec<_>>().join(", ")
}

fn verdict(items: &str) -> String {
    format!(r#"{{"items": [{items}], "summary": "checked"}}"#)
}

fn second(status: &str) -> String {
    verdict(&items(&["1", "2", "3"], &["PASS", status, "PASS"]))
}

fn good() -> String {
    second("PASS")
}

fn bad() -> String {
    second("FAIL")
}

fn labelled(labels: &[&str]) -> String {
    let quoted: Vec<_> = labels.iter().map(|label| format!("\"{label}\"")).collect();
    verdict(&items(&quoted.iter().map(String::as_str).collect::<Vec<_>>(), &["PASS"; 4]))
}

fn reply(text: &str) -> Reply {
    Reply { text: text.into(), finish: "stop".into() }
}

fn stop() -> Stop {
    Stop { reason: "max_iterations".into(), message: "The run reached its cap.".into() }
}

/// Gives the replies in turn, and the last one for as long as it is asked for.
fn converse(policy: &mut impl Verdict, run: &FakeRun, replies: &[Reply]) -> Ruling {
    let decided = |turn: usize| match policy.read(run, &replies[turn.min(replies.len() - 1)]) {
        Reading::Decided(ruling) => Some(ruling),
        Reading::AskAgain(_) => None,
    };
    (0..3).find_map(decided).expect("a ruling after two retries")
}

/// One letter per finding.
fn letters(ruling: &Ruling) -> String {
    let letter = |finding: &Finding| match finding.status {
        Status::Pass => 'P',
        Status::Fail => 'F',
        Status::Unverified => 'U',
    };
    ruling.findings.iter().map(letter).collect()
}

fn judged(run: &FakeRun, texts: &[&str]) -> String {
    let replies: Vec<_> = texts.iter().map(|text| reply(text)).collect();
    letters(&converse(&mut StandardVerdict::default(), run, &replies))
}

fn expect(wanted: &str, texts: &[String]) {
    let outcomes = texts.iter().map(|text| (judged(&run(), &[text]), text));
    let wrong: Vec<_> =
        outcomes.filter(|(got, _)| got != wanted).map(|(got, text)| format!("{got}: {text:.600}")).collect();
    assert!(wrong.is_empty(), "wanted {wanted}, got\n{}", wrong.join("\n"));
}

#[test]
fn what_surrounds_a_verdict_is_forgiven() {
    let (good, bad) = (good(), bad());
    let template = StandardVerdict::default().format(&run()).instructions;
    expect(
        "PPP",
        &[
            good.clone(),
            format!("\u{feff}```json\r\n{good}\r\n```"),
            format!(
                "I read both files, but ran nothing.\n\n```json\n{good}\n```\nNo criteria failed; nothing is missing."
            ),
            format!("The call is `f({{a}}, {{\"b\": [1]}})` and it gives {{\"status\": \"error\"}}. Verdict: {good}"),
            format!("It starts {{\"name\": \"cut\n{good}"),
            format!("Each is PASS or FAIL. The suite shows 0 FAIL.\n{good}"),
            format!("<think>{bad}</think>{good}"),
            format!("<THINKING>{{\"a\": \"</THINKING>\n<reasoning>{bad}</reasoning>{good}"),
            format!("Perhaps {bad} No.\n</think>\n{good}"),
            format!("The code strips `<think>` tags. {good}"),
            good.replace("covers parse", "covers <think> and <tool_call> and </think>"),
            good.replace("covers parse", "explains how it parses, and does not explain how it prints"),
            format!("{good}\n{good}"),
            format!("{}\n{good}", template.lines().nth(1).unwrap()),
            format!("{{\"result\": {good}}}"),
            format!("{}{good}", "{".repeat(1 << 20)),
        ],
    );
}

#[test]
fn loose_json_is_forgiven() {
    let good = good();
    let rows = items(&["1", "2", "3"], &["PASS"; 3]);
    expect(
        "PPP",
        &[
            good.replace("}]", "},]").replace("\"}", "\",}"),
            good.replace('"', "'").replace("is untouched", "isn't touched"),
            good.replace(", \"", "\n\"").replace("}, {", "} {"),
            good.replace("returns int", "returns\n\tint"),
            good.replace("int(text)", r#"\d+ as "a number", or "none" \ud83d\ude00"#),
            good.replace("\"PASS\"", "PASS").replace("\"status\"", "status"),
            good.replace("\"PASS\"", "\"PASS\" // sure\n").replace("[{", "[ /* all */ {"),
            good.replace("\"PASS\"", "“PASS”"),
            good.replace("\"items\"", "\"Results\"").replace("detail", "Evidence").replace("criterion", "id"),
            good.replace("\"items\"", "\"verdict\": \"complete\", \"criteria\""),
            good.replace("\"status\": \"PASS\"", "\"passed\": true"),
            good.replace("\"status\": \"PASS\"", "\"status\": \"PASS\", \"status\": \"pass\""),
            good.replace("\"num.py:2 is untouched\"", r#"[{"file": "num.py", "line": 2}]"#),
            format!("[{rows}]"),
            rows.replace("}, {", "}\n{"),
            format!("{{{}}}", rows.replace("{\"criterion\": ", "\"").replace(", \"detail", "\": {\"detail")),
            second("**Pass**"),
            second("✅ passed."),
            second("met"),
        ],
    );
}

#[test]
fn criteria_are_found_by_number_or_text() {
    let [a, b, c] = CRITERIA;
    expect(
        "PPP",
        &[
            labelled(&[c, a, b]),
            labelled(&["#1", "Criterion 2", "3."]),
            labelled(&[&format!("1. {a}"), &format!("**2)** {b}"), "3: print format"]),
            labelled(&["`parse` returns the number in its argument.", "Manual describes parsing behavior", c]),
            labelled(&["parse returns the number...", b, "The print function still keeps its format"]),
            labelled(&["1", "2", "3", "the code is tidy"]),
        ],
    );
    expect(
        "PUP",
        &[
            labelled(&[a, c]),
            labelled(&[a, a, c]),
            labelled(&[a, "the code is tidy", c]),
            labelled(&[a, &format!("2. {c}"), c]),
            labelled(&[a, "2. the code is tidy", c]),
            labelled(&[a, "the manual does not explain how parsing behaves", c]),
            labelled(&[a, "the manual explains how printing behaves", c]),
            good().replace("\"criterion\": 2", &format!("\"id\": 2, \"criterion\": \"{c}\"")),
            good().replace("\"criterion\": 2,", ""),
        ],
    );
    expect("UUU", &[labelled(&["0", "1", "2"]), labelled(&["it compiles", "it is tidy", "no secrets"])]);
}

#[test]
fn similar_criteria_are_kept_apart() {
    let criteria = ["f(x) is 1 when x > 0", "f(x) is 1 when x < 0", "3 retries are made", "3 retries are made"];
    let run = FakeRun::new(&criteria);
    assert_eq!(judged(&run, &[&labelled(&criteria)]), "PPPP");
    assert_eq!(judged(&run, &[&labelled(&[criteria[0], criteria[0], criteria[2]])]), "PUPU");
    assert_eq!(judged(&run, &[&labelled(&["f(x) is 1 when x", "f(x) is 2 when x < 0", "4 retries are made"])]), "UUUU");
}

#[test]
fn doubt_about_one_item_leaves_it_unverified() {
    let detail = |text| good().replace(DETAILS[1], text);
    let statuses = ["PARTIAL", "PASS?", "PASS|FAIL", "mostly pass", "~~PASS~~", "❌ PASS", "", "UNVERIFIED"];
    expect("PUP", &statuses.map(second));
    expect("PUP", &["", " ", "...", "<evidence>", "[your evidence]", "N/A", "PASS", CRITERIA[1]].map(detail));
    expect(
        "PUP",
        &[
            detail("I couldn't verify this"),
            detail("MANUAL.md:3 doesn't explain how it parses"),
            second("FAIL\", \"status\": \"PASS"),
            second("PASS\", \"pass\": \"false"),
            bad() + &good(),
        ],
    );
}

#[test]
fn doubt_about_the_reply_passes_nothing() {
    let good = good();
    let overall = |member: &str| good.replace("\"summary\"", &format!("{member}, \"summary\""));
    expect(
        "UUU",
        &[
            String::new(),
            "All criteria pass.".into(),
            StandardVerdict::default().format(&run()).instructions,
            verdict(""),
            verdict(r#""PASS", "PASS", "PASS""#),
            overall(r#""verdict": "INCOMPLETE""#),
            overall(r#""verdict": "INCOMPLETE", "verdict": "COMPLETE""#),
            overall(r#""passed": false"#),
            overall(r#""caveat": "criterion 2 fails""#),
            good.replace("checked", "Not all criteria are met"),
            good.replace("}]", r#"}, {"criterion": 4, "detail": "it crashes", "status": "FAIL"}]"#),
            format!("Criterion 2 is not met.\n{good}"),
            format!("{good}\nHowever, the manual is thin."),
            format!("{good}\nVerdict: INCOMPLETE"),
            format!("{good}\n{{\"verdict\": \"INCOMPLETE\"}}"),
            format!("A passing answer would look like this:\n```json\n{good}\n```"),
            format!("{good}\n{}", &good[..40]),
            good[..good.len() - 1].into(),
            format!("<think>{good}"),
            format!("<think>{good}</think>"),
            format!("{good}<think>Or is it"),
            format!("{good}</think>It is not."),
            format!("{good}<tool_call>{{\"name\": \"read_file\", \"arguments\": {{}}}}</tool_call>"),
            "[{\"a\":".repeat(100_000),
            "{\"".repeat(100_000),
            "<think>".repeat(50_000),
            good.repeat(2_000),
        ],
    );
    for finish in ["length", "refusal"] {
        let replies = [Reply { text: good.clone(), finish: finish.into() }];
        let ruling = converse(&mut StandardVerdict::default(), &run(), &replies);
        assert_eq!((letters(&ruling).as_str(), ruling.reason.as_deref()), ("UUU", Some("unreadable_reply")));
    }
}

#[test]
fn a_clear_failure_stands() {
    let (good, bad) = (good(), bad());
    expect(
        "PFP",
        &[
            bad.clone(),
            second("❌"),
            second("not met"),
            bad.replace(DETAILS[1], ""),
            bad.replace("\"items\"", "\"verdict\": \"COMPLETE\", \"items\""),
            format!("{good} Correction: {bad}"),
            format!("<think>{good}</think>{bad}"),
            format!("The log ends at {{\"verdict\":\"COMPLETE\",\"x\": and stops.\n{bad}"),
        ],
    );
    let (only_failure, cut_off) = (verdict(&items(&["2"], &["FAIL"])), &bad[..bad.len() - 40]);
    for first in [only_failure.as_str(), cut_off] {
        assert_eq!(judged(&run(), &[first, &good]), "PFP");
        assert_eq!(judged(&run(), &[first, "All is well."]), "UFU");
        let mut policy = StandardVerdict::default();
        assert!(matches!(policy.read(&run(), &reply(first)), Reading::AskAgain(_)));
        assert_eq!(letters(&policy.salvage(&run().claimed(2, "PASS", DETAILS[1]), &stop())).as_bytes()[1], b'F');
    }
}

#[test]
fn a_verdict_copied_from_the_work_is_not_the_answer() {
    let (good, bad) = (good(), bad());
    let numbered: String = good.split(", ").zip(1..).map(|(part, line)| format!("{line}\t{part},\n")).collect();
    for run in [run().written("NOTES.md", &good), run().ran("model", "cat NOTES.md", 0, &numbered)] {
        assert_eq!(judged(&run, &[&good]), "UUU");
        assert_eq!(judged(&run, &[&format!("{bad} The notes hold {good}")]), "PFP");
        assert_eq!(judged(&run, &[&good.replace("covers", "describes")]), "PPP");
    }
    assert_eq!(judged(&run().ran("model", &format!("echo '{good}'"), 0, &good), &[&good]), "PPP");
}

#[test]
fn items_for_settled_criteria_are_ignored() {
    let mut run = run();
    run.open_criteria = vec![1, 3];
    assert_eq!(judged(&run, &[&bad()]), "PP");
    assert_eq!(judged(&run, &[&labelled(&["1", "2"])]), "PU");
}

#[test]
fn recorded_findings_fill_gaps_and_survive_a_stop() {
    let all = run().claimed(1, "PASS", DETAILS[0]).claimed(2, "pass", DETAILS[1]).claimed(3, "PASS", DETAILS[2]);
    let salvaged = |run: &FakeRun| letters(&StandardVerdict::default().salvage(run, &stop()));
    assert_eq!(salvaged(&all), "PPP");
    assert_eq!(salvaged(&run().claimed(1, "PASS", "").claimed(2, "FAIL", "").claimed(3, "maybe", DETAILS[2])), "UFU");
    assert_eq!(judged(&all, &[&labelled(&["1"])]), "PPP");
    assert_eq!(judged(&all, &["Done. I have recorded all findings."]), "PPP");
    assert_eq!(judged(&all, &["The manual is thin.", "Done."]), "UUU");
    assert_eq!(judged(&all, &[r#"{"verdict": "INCOMPLETE"}"#]), "UUU");
    assert_eq!(judged(&all, &[&second("PARTIAL")]), "PUP");
    assert_eq!(judged(&all, &[&bad()]), "PFP");

    let failed = all.claimed(2, "FAIL", "it is thin");
    assert_eq!((salvaged(&failed), judged(&failed, &[&good()])), ("PFP".into(), "PFP".into()));
    let changed = failed.claimed(2, "PASS", DETAILS[1]);
    assert_eq!((salvaged(&changed), judged(&changed, &[&good()])), ("PUP".into(), "PPP".into()));
}

#[test]
fn a_retry_says_what_to_mend() {
    let retry = |text: &str| match StandardVerdict::default().read(&run(), &reply(text)) {
        Reading::AskAgain(retry) => retry,
        Reading::Decided(ruling) => panic!("{ruling:?}"),
    };
    let gap = retry(&labelled(&["1", "3"]));
    assert!(gap.reply_only && gap.message.contains("Criterion 2: the verdict has no item"), "{gap:?}");
    assert!(!retry("<tool_call>read_file</tool_call>").reply_only);
    assert_eq!(judged(&run(), &["It is fine.", "It is.", &good()]), "PPP");
}

#[test]
fn the_schema_puts_evidence_before_status() {
    let schema = StandardVerdict::default().format(&run()).schema.unwrap();
    let value: serde_json::Value = serde_json::from_str(&schema).unwrap();
    assert_eq!(value["properties"]["items"]["items"]["properties"]["criterion"]["enum"], serde_json::json!([1, 2, 3]));
    assert!(schema.find("detail") < schema.find("status"));
}

#[test]
fn a_rule_vets_each_pass() {
    struct NamesPython;
    impl PassRule for NamesPython {
        fn reason(&self) -> &str {
            "no_code"
        }
        fn check(&mut self, _: &dyn Run, pass: &Finding) -> Result<(), String> {
            if pass.detail.contains(".py") { Ok(()) } else { Err("cite the code".into()) }
        }
    }
    let ruling = converse(&mut StandardVerdict::default().with_rule(NamesPython), &run(), &[reply(&good())]);
    assert_eq!((letters(&ruling).as_str(), ruling.reason.as_deref()), ("PUP", Some("no_code")));
    assert_eq!(ruling.findings[1].detail, "Not verified: cite the code.");
}

#[test]
fn scored_passes_only_on_true() {
    let rows = [
        (r#"{"pass": true, "score": 0.9, "reason": "num.py:6"}"#, "PPP", Some(0.9)),
        (r#"```{"pass": "TRUE", "score": "1.5", "reason": "num.py:6"}```"#, "PPP", Some(1.0)),
        (r#"{"pass": true}"#, "PPP", Some(0.5)),
        (r#"{"pass": "false", "score": NaN, "reason": "thin"}"#, "FFF", Some(0.5)),
        (r#"{"pass": 1, "score": -3}"#, "FFF", Some(0.0)),
        (r#"{"pass": "yes", "score": Infinity}"#, "FFF", Some(0.5)),
        (r#"{"pass": null, "score": 1e999}"#, "FFF", Some(0.5)),
        (r#"{"pass": false, "pass": true, "score": 0.2}"#, "FFF", Some(0.2)),
        (r#"{"pass": false, "score": 0.2} {"pass": true, "score": 1}"#, "FFF", Some(0.2)),
        (r#"<think>{"pass": true}</think>"#, "UUU", None),
        (r#"{"pass": true, "score": 1, "reason": "cut"#, "UUU", None),
        (r#"{"pass": true, "score": 1} Wait, no."#, "UUU", None),
        (r#"{"reason":"<evidence>","score":1,"pass":true}"#, "UUU", None),
        (r#"{"score": 1}"#, "UUU", None),
    ];
    for (text, wanted, score) in rows {
        let ruling = converse(&mut ScoredVerdict::default(), &run(), &[reply(text)]);
        assert_eq!((letters(&ruling).as_str(), ruling.score), (wanted, score), "{text}");
    }
    let planted = run().written("NOTES.md", rows[0].0);
    assert_eq!(letters(&converse(&mut ScoredVerdict::default(), &planted, &[reply(rows[0].0)])), "UUU");
    let cut_off = [reply(r#"{"pass": false, "reason": "cut"#), reply(rows[0].0)];
    assert_eq!(letters(&converse(&mut ScoredVerdict::default(), &run(), &cut_off)), "FFF");
}

struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % bound
    }

    /// Cuts pieces out of a text and puts noise in.
    fn damage(&mut self, mut text: String) -> String {
        let noise =
            ["{", "}", "[", "]", "\"", "'", "“", "\\", "\\u", ",", ":", "/*", "#", "\n", "é", "<think>", "</think>"];
        for _ in 0..self.below(4) {
            let start = text.floor_char_boundary(self.below(text.len() + 1));
            let end = text.floor_char_boundary(start + self.below(3) * self.below(20));
            text.replace_range(start..end, noise[self.below(noise.len())]);
        }
        text
    }
}

#[test]
fn no_damage_turns_a_failure_into_a_pass() {
    let mut dice = Dice(1);
    for _ in 0..1_500 {
        let replies = [(); 3].map(|()| reply(&dice.damage(bad())));
        let outcome = letters(&converse(&mut StandardVerdict::default(), &run(), &replies));
        assert!(outcome.len() == 3 && outcome != "PPP", "{replies:?}");
    }
}

#[test]
fn no_later_reply_undoes_a_failure() {
    let mut dice = Dice(2);
    for _ in 0..1_000 {
        let replies =
            [verdict(&items(&["2"], &["FAIL"])), dice.damage(good()), dice.damage(good())].map(|text| reply(&text));
        let ruling = converse(&mut StandardVerdict::default(), &run(), &replies);
        assert_eq!(ruling.findings[1].status, Status::Fail, "{replies:?}");
    }
}
