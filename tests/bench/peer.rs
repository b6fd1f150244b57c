//! The same scripted work through this judge and through gitreins, in turn.

use serde_json::{Value, json};

use crate::long_run;
use crate::measure::{RUNS, host, median, once};
use crate::support::*;

/// Both judges run the model's stage alone and keep files, and gitreins asks no outside host.
const CONFIG: &str = "defaults: {check_for_updates: false}
history: {storage: filesystem}
evaluator: {prescreen: false, file_scope: full, max_iterations: 200, max_time: 5m}
pipeline: {stages: [{id: tier2, type: ai_eval}]}";

const FIGURES: [&str; 4] = ["ms", "peak MB", "kB sent", "kB that no cache holds"];

pub fn compare() {
    let Ok(peer) = std::env::var("GITREINS_PEER") else {
        return eprintln!("To measure beside gitreins, set GITREINS_PEER to its program.");
    };
    println!("\n| Work | gitreins-host | gitreins | Ratio |\n| --- | ---: | ---: | ---: |");
    for (work, files) in [("Two turns", None), ("62 turns in 2000 files", Some(2_000))] {
        let judges = [host(), peer.clone()].map(|binary| Judge::new(binary, files));
        let round = |_| judges.each_ref().map(Judge::run);
        let rounds: Vec<_> = (0..=RUNS).map(round).collect();
        for (at, figure) in FIGURES.iter().enumerate() {
            let [ours, theirs] = [0, 1].map(|side| median(rounds[1..].iter().map(|round| round[side][at]).collect()));
            println!("| {work}, {figure} | {ours:.1} | {theirs:.1} | {:.1} |", theirs / ours);
        }
    }
}

struct Judge {
    binary: String,
    world: World,
    script: Vec<Step>,
}

impl Judge {
    fn new(binary: String, files: Option<usize>) -> Self {
        let world = World::new();
        world.set_config(CONFIG);
        // gitreins judges what is staged, and knows a criterion by its text.
        world.git(&["add", "--update"]);
        let item = |(criterion, detail)| json!({"criterion": criterion, "status": "PASS", "detail": detail});
        let items: Vec<Value> = CRITERIA.into_iter().zip(EVIDENCE).map(item).collect();
        let verdict = json!({"verdict": "COMPLETE", "items": items, "summary": "Checked."});
        let mut script = files.map(|files| long_run::prepare(&world, files)).unwrap_or_default();
        script.extend([look(), say(verdict.to_string())]);
        Self { binary, world, script }
    }

    /// One of each of [`FIGURES`].
    fn run(&self) -> [f64; 4] {
        self.world.model.script(self.script.iter().cloned());
        let (milliseconds, megabytes) = once(&self.binary, &self.world, &self.binary, &["judge", "T"]);
        let requests = self.world.model.requests();
        assert_eq!(requests.len(), self.script.len(), "{} did other work", self.binary);
        let sent: usize = requests.iter().map(|request| request.size).sum();
        [milliseconds, megabytes, sent as f64 / 1e3, uncached(&requests) as f64 / 1e3]
    }
}

/// The bytes of tools and messages that do not repeat the start of the request before.
fn uncached(requests: &[Request]) -> usize {
    let mut before = String::new();
    let new_bytes = |request: &Request| {
        let now = json!([request.body["tools"], request.body["messages"]]).to_string();
        let repeated = before.bytes().zip(now.bytes()).take_while(|(old, new)| old == new).count();
        before = now;
        before.len() - repeated
    };
    requests.iter().map(new_bytes).sum()
}
