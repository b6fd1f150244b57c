//! What each release stored opens whole. When one of these tests fails, mend the host and leave the fixture alone.

mod first;
mod runs;
mod second;

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::support::files_under;
use crate::support::release::{FIRST, SECOND};

/// Checks that `now` says all that `then` did. Objects may have gained fields.
#[track_caller]
fn assert_keeps(now: &Value, then: &Value, place: &str) {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            for (name, value) in then {
                let Some(kept) = now.get(name) else { panic!("{place}.{name} is gone") };
                assert_keeps(kept, value, &format!("{place}.{name}"));
            }
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            for (index, (kept, value)) in now.iter().zip(then).enumerate() {
                assert_keeps(kept, value, &format!("{place}[{index}]"));
            }
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}

#[test]
fn the_fixtures_are_as_the_releases_wrote_them() {
    for (release, recorded) in [
        (FIRST, "66f3827bc55a425777ed5ccd3ed88e684051f8f4e4b79b32912cca2ba04e1984"),
        (SECOND, "e9cd6d05237c5569f77280762e57b51ad2f691e5f2c1a9d60ca2aae52ba11a8a"),
    ] {
        let mut digest = Sha256::new();
        for (path, content) in files_under(&release.folder()) {
            if !path.ends_with("README.md") {
                digest.update(path.to_str().unwrap());
                digest.update(content);
            }
        }
        assert_eq!(hex::encode(digest.finalize()), recorded, "never regenerate a fixture; mend the host");
    }
}
