use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tempfile::TempDir;

use super::layer::Cap;
use super::spelling::{show_duration, show_tokens, tokens};
use super::*;

const UNLIMITED: f64 = f64::INFINITY;

fn repository() -> (TempDir, Repo) {
    let folder = tempfile::tempdir().unwrap();
    assert!(
        std::process::Command::new("git")
            .args(["init", "-q"])
            .arg(folder.path())
            .env_remove("GIT_DIR")
            .status()
            .unwrap()
            .success()
    );
    let repo = Repo::discover(folder.path()).unwrap();
    (folder, repo)
}

fn write(repo: &Repo, name: &str, text: &str) {
    gitreins_system::disk::write_atomic(&repo.root.join(name), text.as_bytes()).unwrap();
}

fn load(repo: &Repo, text: &str) -> Result<Config, String> {
    write(repo, FILE, text);
    Config::load(repo).map_err(|error| format!("{error:#}"))
}

#[test]
fn spellings_give_their_amounts() {
    let times =
        [("90", 90e3), ("45s", 45e3), ("1.5h", 54e5), ("1h30m", 54e5), ("1 Hour 30 mins", 54e5), ("0s", UNLIMITED)];
    let counts = [
        ("200k", 2e5),
        ("0.05M", 5e4),
        ("1,000,000", 1e6),
        ("1_000", 1e3),
        ("2 000", 2e3),
        ("1e6", 1e6),
        ("4.1m", 41e5),
        ("-1", UNLIMITED),
    ];
    let turns = [("12.5", 12.5), ("1,000", 1e3), ("0", UNLIMITED), ("None", UNLIMITED)];
    for (cap, cases) in [(Cap::Time, &times[..]), (Cap::InputTokens, &counts), (Cap::Iterations, &turns)] {
        for (typed, amount) in cases {
            assert_eq!(cap.parse(typed).unwrap(), *amount, "{typed}");
        }
    }
    assert_eq!(Cap::ToolCallWeight.parse("0").unwrap(), 0.0);
    assert_eq!(Cap::Cost.parse("$0.50").unwrap(), 0.5);
}

#[test]
fn doubtful_spellings_are_refused_with_their_cause() {
    for (cap, typed, cause) in [
        (Cap::InputTokens, "200.000", "ambiguous"),
        (Cap::InputTokens, "1,5M", "ambiguous"),
        (Cap::InputTokens, "1,500M", "ambiguous"),
        (Cap::InputTokens, "1.5", "whole number"),
        (Cap::InputTokens, "99999999999999999999", "too large"),
        (Cap::InputTokens, "1e999", "too large"),
        (Cap::InputTokens, "plenty", "cannot read"),
        (Cap::Iterations, "nan", "cannot read"),
        (Cap::Iterations, "true", "cannot read"),
        (Cap::Time, "1:30", "cannot read"),
        (Cap::Time, "1h30", "cannot read"),
        (Cap::Time, "5m5m", "cannot read"),
        (Cap::Time, "9999999h", "too long"),
        (Cap::ToolCallWeight, "-1", "not negative"),
        (Cap::ToolCallWeight, "0,100", "ambiguous"),
        (Cap::Cost, "0", "could mean"),
        (Cap::PromptTokens, "-1", "cannot be lifted"),
    ] {
        let refusal = cap.parse(typed).unwrap_err().to_string();
        assert!(refusal.contains(cause), "{typed}: {refusal}");
    }
}

#[test]
fn combined_caps_are_told_apart() {
    let parts = |typed| {
        let layer = Layer::combined(typed, "")?;
        anyhow::Ok(
            [Cap::Iterations, Cap::Time, Cap::InputTokens, Cap::OutputTokens]
                .map(|cap| layer.get(cap).map_or(0.0, |set| set.amount)),
        )
    };
    for (typed, amounts) in [
        ("100/30m/200k/50k", [100.0, 18e5, 2e5, 5e4]),
        ("30m/100/200k/50k", [100.0, 18e5, 2e5, 5e4]),
        ("-1/90/1m/50k", [UNLIMITED, 9e4, 1e6, 5e4]),
        ("6", [6.0, 0.0, 0.0, 0.0]),
        ("30m", [0.0, 18e5, 0.0, 0.0]),
        ("30M", [0.0, 0.0, 0.0, 3e7]),
        ("100/30m/50000", [100.0, 18e5, 0.0, 5e4]),
        ("200000/50k", [0.0, 0.0, 2e5, 5e4]),
        ("unlimited", [UNLIMITED; 4]),
    ] {
        assert_eq!(parts(typed).unwrap(), amounts, "{typed}");
    }
    for typed in ["100/200k", "lots", "1/2/3/4/5", "100//"] {
        assert!(parts(typed).is_err(), "{typed}");
    }
}

#[test]
fn each_source_yields_to_the_one_above() {
    let (_folder, repo) = repository();
    let turns = |file: &str, variable: &str, stages: &str, flag: &str| {
        let environment = Layer::of_environment(|name| (name == "GITREINS_MAX_ITERATIONS").then(|| variable.into()));
        let stages = yaml::parse("base", stages).unwrap();
        let stages: Vec<_> = stages.items().unwrap().iter().collect();
        let call = CapFlags { max_iterations: Some(flag.into()), ..CapFlags::default() };
        let caps = load(&repo, file).unwrap().caps_under(&environment.unwrap(), &call, &stages).unwrap();
        assert_eq!(caps.sources.len(), Cap::ALL.len());
        format!("{:?} from {}", caps.max_iterations, caps.sources["max_iterations"]).replace(FILE, "file")
    };
    let defaults = "defaults: {max_iterations: 3}\n";
    let guards = format!("{defaults}guards: {{eval_cap: 8}}\n");
    let all = format!("{guards}evaluator: {{cap: 6, max_iterations: 5}}\n");
    assert_eq!(turns("", "", "", ""), "Some(100.0) from built-in default");
    assert_eq!(turns(defaults, "", "", ""), "Some(3.0) from defaults.max_iterations in file:1");
    assert_eq!(turns(&guards, "", "", ""), "Some(8.0) from guards.eval_cap in file:2");
    assert_eq!(turns(&format!("{guards}evaluator: {{cap: 6}}"), "", "", ""), "Some(6.0) from evaluator.cap in file:3");
    assert_eq!(turns(&all, "", "- max_iterations: -1", ""), "Some(5.0) from evaluator.max_iterations in file:3");
    assert_eq!(turns(&all, "7", "", ""), "Some(7.0) from GITREINS_MAX_ITERATIONS");
    assert_eq!(
        turns(&all, "7", "- max_iterations: 20\n- max_iterations: 9", ""),
        "Some(9.0) from max_iterations in base:2"
    );
    assert_eq!(turns(&all, "7", "- max_iterations: 20\n- id: b", ""), "Some(7.0) from GITREINS_MAX_ITERATIONS");
    assert_eq!(turns(&all, "7", "- max_iterations: 4", "-1"), "None from --max-iterations");
}

#[test]
fn settings_are_described_with_their_sources() {
    let (_folder, repo) = repository();
    let config = load(&repo, "evaluator:\n  max_time: 5400\nhistory:\n  max_verdicts: 0\nusage:\n").unwrap();
    let rows = config.describe(&config.caps_under(&Layer::default(), &CapFlags::default(), &[]).unwrap());
    let rows: Vec<_> = rows.iter().map(|(name, value, source)| format!("{name} = {value} ({source})")).collect();
    for row in [
        "max_time = 1h30m (evaluator.max_time in .gitreins/config.yaml:2)",
        "max_input_tokens = 10M (built-in default)",
        "evaluator.command_timeout = 10m (built-in default)",
        "history.max_verdicts = unlimited (history.max_verdicts in .gitreins/config.yaml:4)",
    ] {
        assert!(rows.contains(&row.to_owned()), "{row} is not in {rows:#?}");
    }
}

#[test]
fn only_unknown_keys_draw_a_warning() {
    let (_folder, repo) = repository();
    let text = "quality: {enabled: false}\ndefaults: {worktree_venv_name: x}\nevaluater:\nmax_time: 5m\n";
    assert_eq!(
        load(&repo, text).unwrap().warnings,
        [
            ".gitreins/config.yaml:4: max_time: ignored here; indent it under `evaluator:`",
            ".gitreins/config.yaml:3: evaluater: unknown key, ignored; did you mean `evaluator`?",
        ]
    );
    assert!(load(&repo, "evaluator:\n  max_time:5m\n").unwrap_err().contains("a space after each colon"));
}

#[test]
fn the_history_gets_a_folder_of_its_own_inside_the_repository() {
    let (_folder, repo) = repository();
    let history = |path: &str| load(&repo, &format!("history: {{path: '{path}'}}")).map(|config| config.history.path);
    for file in ["audit/2026-01-02/0123abcd/verdict.json", "audit/.gitkeep", "notes/2026-01-02/monday/summary.md"] {
        write(&repo, file, "");
    }
    repo.run(&["add", "-A"]).unwrap();
    write(&repo, "staged/.tmp/expected.json", "");
    write(&repo, "src/new.py", "");
    write(&repo, "posing/2026-01-02/0123abcd/conftest.py", "");
    std::os::unix::fs::symlink("src", repo.root.join("link")).unwrap();

    assert_eq!(history("./audit/"), Ok(repo.root.join("audit")));
    assert_eq!(history(&format!("{}/new/place", repo.root.display())), Ok(repo.root.join("new/place")));
    for (path, cause) in [
        ("../elsewhere", "out of the repository"),
        ("/elsewhere", "out of the repository"),
        (".GIT/objects", "git's own folder"),
        (".", "another use"),
        (".gitreins", "another use"),
        (".gitreins/policies/x", "another use"),
        ("link/below", "symbolic link"),
        ("src", "src/new.py"),
        ("notes", "monday/summary.md"),
        ("staged", "expected.json"),
        ("posing", "conftest.py"),
    ] {
        let refusal = history(path).unwrap_err();
        assert!(refusal.starts_with(".gitreins/config.yaml:1: history.path: ") && refusal.contains(cause), "{refusal}");
    }
    std::os::unix::fs::symlink("../src", repo.root.join(".gitreins/history")).unwrap();
    assert!(load(&repo, "").unwrap_err().contains(".gitreins/history is a symbolic link"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_spelling_is_refused_or_gives_a_usable_amount(typed in "[0-9]{0,20}[0-9.,_ /ehkmsMİ+-]{0,10}|\\PC{0,8}") {
        for cap in Cap::ALL {
            if let Ok(amount) = cap.parse(&typed) {
                prop_assert!(amount > 0.0 || cap == Cap::ToolCallWeight && amount == 0.0, "{cap:?} is {amount}");
            }
        }
        let _ = Layer::combined(&typed, "");
    }

    #[test]
    fn amounts_read_back_as_shown(digits in 0_u64..3_000_000, zeros in 0_u32..7) {
        let amount = digits * 10_u64.pow(zeros);
        prop_assert_eq!(tokens(&show_tokens(amount)).unwrap(), amount);
        prop_assert_eq!(tokens(&format!("{}.{:06}M", amount / 1_000_000, amount % 1_000_000)).unwrap(), amount);
        prop_assert_eq!(parse_duration(&show_duration(amount)).unwrap(), Duration::from_millis(amount));
    }
}
