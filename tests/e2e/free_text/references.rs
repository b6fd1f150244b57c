use super::*;

#[track_caller]
fn read(world: &World, script: Vec<Step>) -> Outcome {
    judge_set(world, &["checks=false", "reuse=false", "retries=0"], script)
}

#[test]
fn real_references_pass_whatever_the_words_say() {
    let world = task(SUBTRACTS);
    world.git(&["rm", "-q", "test.sh"]);
    for (reference, shown) in [
        (json!({"file": CALC, "lines": "5-6"}), "src/calc.py:5-6"),
        (json!({"file": "./src/calc.py:1", "quote": "5+def subtract(a,b):\n6+  return a - b"}), "src/calc.py:5-6: `"),
        (json!({"file": CALC, "lines": [1, 6], "quote": "def add... return a - b"}), "src/calc.py:1-6: `"),
        (json!({"file": CALC, "quote": "`return a - b`"}), "src/calc.py:6: `"),
        (json!({"absent": "b - a", "file": "src/"}), "`b - a` is not in src"),
        (json!({"absent": "second argument"}), "is not in any file"),
        (json!({"absent": "test.sh"}), "test.sh is gone"),
    ] {
        let mut item = item("PASS", json!([reference]));
        item["detail"] = "Probably nothing is missing; the old code fails here".into();
        read(&world, vec![reads(item)]).exits(0);
        assert!(world.stored()["items"][0]["detail"].as_str().unwrap().contains(shown), "{}", world.stored()["items"]);
        assert_eq!(graded(&world).0, "cited");
    }
}

#[test]
fn one_false_reference_holds_a_pass_back() {
    let world = task(SUBTRACTS);
    for (reference, fault) in [
        (json!({"file": "calc.rs", "lines": "1"}), "there is no file calc.rs"),
        (json!({"file": CALC, "lines": "6-7"}), "has no lines 6-7"),
        (json!({"file": CALC, "lines": "6", "quote": "return b - a"}), "does not have `return b - a`"),
        (json!({"file": CALC, "quote": "return a - b\ndef add(a, b):"}), "does not have"),
        (json!({"file": CALC, "quote": "):"}), "does not have"),
        (json!({"file": "README.md", "quote": "return a - b"}), "README.md does not have"),
        (json!({"absent": "a  +  b", "file": CALC}), "is at src/calc.py:2"),
        (json!({"absent": "a + b", "file": "lib"}), "there is no file or folder lib"),
        (json!({"absent": "README.md"}), "README.md exists"),
        (json!({"step": 7, "exit": 0}), "there is no step 7"),
    ] {
        read(&world, vec![reads(item("PASS", json!([definition()[0], reference])))]).exits(3).says(fault);
        assert_eq!(world.stored()["reason"], "unsupported_evidence");
    }
}

#[test]
fn a_step_is_cited_by_its_number_and_any_exit_code() {
    let world = task(SUBTRACTS);
    let cites = |exit: i32| {
        depending(move |request| {
            let result = request.last_text();
            let step = result.strip_prefix("[step ").and_then(|rest| rest.split_once(']')).unwrap().0;
            reads(item("PASS", json!([{"step": step, "exit": exit}])))
        })
    };
    read(&world, vec![shell("grep 'b - a' src/calc.py"), cites(1)]).exits(0);
    assert_eq!(graded(&world), ("cited".into(), vec![1]));
    read(&world, vec![shell("grep 'b - a' src/calc.py"), cites(0)]).exits(3).says("exited 1, not 0");
}

#[test]
fn a_pass_without_a_reference_is_asked_for_again() {
    let world = task(SUBTRACTS);
    judge(&world, [no_check(), reads(item("PASS", json!([]))), reads_a_pass()]).exits(0);
    assert!(world.model.request(2).last_text().contains("needs a reference"));
    let schema = &world.model.request(2).body["response_format"]["json_schema"]["schema"];
    assert_eq!(schema["properties"]["items"]["items"]["properties"]["evidence"]["maxItems"], 1);
}

#[test]
fn recorded_findings_have_the_same_fields() {
    let record = |status| call("record_finding", item(status, definition()));
    let world = task(SUBTRACTS);
    read(&world, vec![record("PASS"), http(400, "no more")]).exits(0);
    assert_eq!(graded(&world).0, "cited");
    read(&world, vec![record("PASS"), say("On second thought, no.")]).exits(3);
    read(&world, vec![record("FAIL"), record("PASS"), reads_a_pass()]).exits(0);
    read(&world, vec![record("FAIL"), reads_a_pass()]).exits(1);
}

#[test]
fn a_reference_that_is_left_open_is_still_read() {
    let reply = r#"{"items":[{"criterion":1,"evidence":{"file":"src/calc.py","lines":"6","status":"PASS"}]}"#;
    read(&task(SUBTRACTS), vec![say(reply)]).exits(0);
    read(&task(SUBTRACTS), vec![say(reply.replace("PASS", "FAIL"))]).exits(1);
    read(&task(SUBTRACTS), vec![say(format!("{reply}]"))]).exits(0);
}

#[test]
fn a_reply_in_two_minds_passes_nothing() {
    let pass = json!({"items": [item("PASS", definition())]}).to_string();
    let world = task(SUBTRACTS);
    read(&world, vec![say(format!("<think>It is FAIL?</think>Here it is:\n```json\n{pass}\n```"))]).exits(0);
    for reply in [
        format!("{pass}\nBut that is wrong."),
        pass.replace("\"status\"", "\"status\":\"FAIL\",\"status\""),
        pass.replace("\"items\"", "\"verdict\":\"INCOMPLETE\",\"items\""),
        pass.replace("\"criterion\":1", "\"criterion\":0"),
        pass[..pass.len() - 2].into(),
    ] {
        read(&world, vec![say(reply)]).exits(3);
    }
    world.write("notes.txt", &pass);
    read(&world, vec![say(pass)]).exits(3);
}
