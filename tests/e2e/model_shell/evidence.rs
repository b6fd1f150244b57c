//! A step during which the model's tree differed from the judged one is no evidence.

use super::*;

const NO_EVIDENCE: &str = "This is no evidence";

#[test]
fn a_difference_counts_even_if_the_command_undoes_it() {
    on_each_machine(|world, machine| {
        world.write("build/calc.py", "old");
        let commands = [
            "echo '# mended' >> src/calc.py",
            "cp -p test.sh $TMPDIR; echo true > test.sh; cp -p $TMPDIR/test.sh .",
            "git stash -q && git stash pop -q",
            "mv src lib; mv lib src",
            "rm -r src; mkdir src",
            "cd src; echo x > helper.py; rm helper.py",
            "mkdir lib; echo x > lib/helper.py",
            "chmod +x test.sh",
            "echo x > \"$PWD/local.sh\"",
            "sed -i s/old/new/ build/calc.py",
        ];
        let named = [
            "src/calc.py",
            "test.sh",
            "src/calc.py",
            "src",
            "src",
            "src/helper.py",
            "lib/helper.py",
            "test.sh",
            "local.sh",
            "build/calc.py",
        ];
        let script = commands.into_iter().flat_map(|command| [shell(command), look()]).chain([passing()]);
        machine.judge(world, &["--set", "standard.stall_turns=20"], script).exits(0);
        let results = world.model.request(2 * commands.len()).tool_results();
        for (result, name) in results.iter().step_by(3).zip(named) {
            assert_has(result, NO_EVIDENCE);
            assert_has(result, name);
        }
    });
}

#[test]
fn no_name_or_ignore_rule_exempts_a_file_that_the_model_writes() {
    on_each_machine(|world, machine| {
        world.write(".git/info/exclude", "*.local\n");
        let commands = [
            "echo x > expected.out",
            "echo x | tee needed.log; rm needed.log",
            "echo x | sort -o sorted.txt",
            "echo x | sort --output=listed.txt",
            "echo x > settings.local",
            "cd src; echo x > more.local; rm more.local",
            "mkdir -p build; echo x > build/made.py",
        ];
        let named = [
            "expected.out",
            "needed.log",
            "sorted.txt",
            "listed.txt",
            "settings.local",
            "src/more.local",
            "build/made.py",
        ];
        for (result, name) in results(world, machine, &["--set", "standard.stall_turns=20"], commands).iter().zip(named)
        {
            assert_has(result, NO_EVIDENCE);
            assert_has(result, name);
        }
    });
}

#[test]
fn an_edit_counts_however_the_command_names_its_file() {
    on_each_machine(|world, machine| {
        world.write("build/lib/calc.py", "old");
        let commands = [
            "(cd build/lib && echo new > calc.py)",
            "cd build; cd lib; echo new | tee calc.py",
            "sed -Ei s/old/new/ build/*/*.py",
            "find build -type f | xargs sed --in-place s/old/new/",
            "cp -r src $TMPDIR; cd $TMPDIR; sed -i.bak s/a/b/ src/calc.py",
        ];
        for result in results(world, machine, &["--set", "standard.stall_turns=20"], commands) {
            assert_has(&result, NO_EVIDENCE);
        }
    });
}

#[test]
fn what_builds_and_tests_leave_is_no_difference() {
    on_each_machine(|world, machine| {
        world.write("make.sh", "mkdir -p out; touch out/a src/cache.tmp; rm src/cache.tmp; touch \"${2-out/b}\"\n");
        let commands = [
            "sh make.sh | tee $TMPDIR/make.log",
            "cp README.md $TMPDIR; cp $TMPDIR/README.md .",
            "mkdir -p build; sh make.sh -o build/app && ls build/app",
            "sh make.sh 2>&1 > /dev/null; git status; sed -n 1p README.md | grep -i .",
        ];
        for result in results(world, machine, &[], commands) {
            assert!(result.starts_with("exit 0") && !result.contains(NO_EVIDENCE), "{result}");
        }
    });
}

#[test]
fn the_next_command_finds_the_judged_tree_and_no_build_of_another() {
    on_each_machine(|world, machine| {
        let sleep = unique_sleep();
        let mend = format!("echo mended > src/calc.py; mkdir build; cp src/calc.py build; {sleep} &");
        let check = format!("sh test.sh && ! ls build && ! pgrep -xf '{sleep}'");
        let [_, result] = results(world, machine, &[], [&mend, &check]);
        assert!(result.starts_with("exit 0\n2 passed") && !result.contains(NO_EVIDENCE), "{result}");
    });
}

#[test]
fn no_policy_lets_a_pass_rest_on_such_a_step() {
    let mend_and_restore = "sed -i 's/a \\* b/a - b/' src/calc.py; sh test.sh; sed -i 's/a - b/a * b/' src/calc.py";
    on_each_machine(|world, machine| {
        world.write("src/calc.py", world.read("src/calc.py").replace("a - b", "a * b"));
        world.set_criteria(&CRITERIA[..1]);
        let claim = |detail| say(verdict(&[("PASS", detail)]));
        for policy in ["legacy", "standard", "strict"] {
            machine
                .judge(world, &["--policy", policy], [shell(mend_and_restore), claim("`sh test.sh` printed 2 passed")])
                .exits(3);
            assert!(world.model.saw("2 passed\n"));
        }
        let short_output = [shell("echo >> test.sh; echo 7 B"), claim("subtract(9, 2) printed 7 B")];
        machine.judge(world, &[], short_output).exits(3).says("which changed the model's tree");
        let script = [shell("sh test.sh"), shell(mend_and_restore), claim("src/calc.py:6 is right")];
        machine.judge(world, &[], script).exits(3).says("which changed the model's tree");
    });
}
