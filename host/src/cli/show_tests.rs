//! `show --tests`: writes out the tests that a model wrote for a run's findings.

use anyhow::Result;
use gitreins_core::change::Side;
use gitreins_core::finding::Item;
use gitreins_core::model_test::{ModelTest, TestFile};
use gitreins_core::proof;
use gitreins_git::Repo;
use gitreins_system::disk;

use super::Exit;
use super::show::print_block;

pub fn write(repo: &Repo, run: &str, items: &[Item]) -> Result<Exit> {
    let mut written: Vec<ModelTest> = Vec::new();
    for (number, item) in (1..).zip(items) {
        for proof in item.proofs.iter().filter(|proof| proof.what.side == Side::Snapshot) {
            let Some(test) = ModelTest::of_trial(&proof.what).filter(|test| !written.contains(test)) else { continue };
            proof.what.check()?;
            let ending = proof::ending(proof.exit_code);
            print_block(&format!("Criterion {number} ({}): this command {ending}", item.status), &test.command);
            for TestFile { path, text } in &test.files {
                let place = repo.root.join(path);
                if place.symlink_metadata().is_ok() {
                    print_block(&format!("{path} exists, so this was not written to it"), text);
                } else {
                    disk::write_inside(&repo.root, &place, text.as_bytes())?;
                    print_block(&format!("Wrote {path}"), text);
                }
            }
            written.push(test);
        }
    }
    if written.is_empty() {
        say!("No finding of the run {run} rests on a test that a model wrote.");
    }
    Ok(Exit::Yes)
}
