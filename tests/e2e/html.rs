//! The pages, as a browser builds them.

use std::env;
use std::path::{Path, PathBuf};

use crate::replay::{LEGACY, honest, phantom};
use crate::support::*;

/// Each would leave an element of its own behind, were it read as markup.
const MARKUP: &str =
    "</pre></summary></title></style><script>document.write('<mark>')</script><img src=x.png><mark id=\"x\">";

fn chromium() -> Option<PathBuf> {
    let folders: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    let names = ["chromium", "chromium-browser", "google-chrome"];
    let on_path = || names.iter().flat_map(|name| folders.iter().map(move |it| it.join(name))).find(|it| it.is_file());
    let found = env::var_os("CHROMIUM").map(PathBuf::from).or_else(on_path);
    if found.is_none() {
        skip_for_lack_of("Chromium on PATH, or its path in CHROMIUM");
    }
    found
}

/// The document that Chromium builds from a file.
fn rendered(world: &World, browser: &Path, page: &Path) -> String {
    let mut command = world.program(browser);
    command.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]);
    command.args(["--disable-background-networking", "--disable-component-update", "--enable-logging=stderr"]);
    command.arg(format!("--user-data-dir={}", page.with_extension("profile").display()));
    command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    let shown = Process::start(command.arg("--dump-dom").arg(format!("file://{}", page.display()))).finish();
    shown.exits(0);
    assert!(!shown.stderr.contains("CONSOLE"), "the page broke its own policy\n{shown}");
    shown.stdout
}

#[test]
fn the_pages_stand_alone_and_keep_markup_as_text() {
    let world = World::new();
    world.set_criteria(&[&format!("{} {MARKUP}", CRITERIA[0]), CRITERIA[1], CRITERIA[2]]);
    let hostile = || say(format!("All criteria pass. {MARKUP} {KEY} \u{202e}"));
    world.judge_with(LEGACY, [call(MARKUP, serde_json::json!({"path": MARKUP})), hostile()]).exits(0);
    world.run(&["judge", MARKUP, "--title", MARKUP, "--criterion", MARKUP, "--policy", "legacy"]).exits(0);
    world.set_criteria(&CRITERIA);
    world.judge_with(LEGACY, [look(), honest()]).exits(0);
    world.judge_with(LEGACY, [phantom()]).exits(0);

    let [compared, report] = ["compare.html", "report.html"].map(|name| world.home.join(name));
    world.run(&["compare", "legacy", "strict", "--html", compared.to_str().unwrap()]).exits(0);
    world.run(&["report", "--html", report.to_str().unwrap()]).exits(0);
    assert!(world.read(&compared).contains("src/calc.py has 6 lines"));

    let browser = chromium();
    for (page, runs, charts) in [(&compared, 3, 3), (&report, 4, 2)] {
        let written = world.read(page);
        let documents = browser.iter().map(|browser| rendered(&world, browser, page));
        for document in documents.chain([written]) {
            assert!(document.contains("default-src 'none'") && document.contains("&lt;script&gt;document.write("));
            for banned in ["<script", "<img", "<mark", "<link", "<iframe", "href=", "url(", "@import", KEY, "\u{202e}"]
            {
                assert!(!document.contains(banned), "{} holds {banned}", page.display());
            }
            let count = |element: &str| document.matches(element).count();
            assert_eq!([count("<details class=\"run\">"), count("Transcript</summary>")], [runs; 2]);
            assert_eq!(count("<svg "), charts);
        }
    }
}

#[test]
fn an_empty_history_has_pages_too() {
    let world = World::new();
    for command in [&["compare", "legacy", "strict"][..], &["report"]] {
        world.run(&[command, &["--html", "build/page.html"]].concat()).exits(0);
        let page = world.read("build/page.html");
        assert!(page.contains("None.") && !page.contains("<svg") && !page.contains("NaN"));
    }
}
