<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="nextest-run" tests="3" skipped="0" failures="1" errors="0" uuid="5283b56d-7f1f-46c7-9485-6388a1506e40" timestamp="2026-12-26T08:02:51.397+00:00" time="0.359">
    <testsuite name="calc" tests="2" skipped="0" errors="0" failures="1">
        <testcase name="tests::adds" classname="calc" timestamp="2026-12-26T08:02:51.398+00:00" time="0.075"/>
        <testcase name="tests::wrong" classname="calc" timestamp="2026-12-26T08:02:51.397+00:00" time="0.283">
            <failure message="thread &apos;tests::wrong&apos; (24507) panicked at src/lib.rs:8:133" type="test failure with exit code 101">thread &apos;tests::wrong&apos; (24507) panicked at src/lib.rs:8:133:
assertion `left == right` failed
  left: 3
 right: 4
stack backtrace:
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.</failure>
            <system-out>
running 1 test
test result: ok. 9 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s
test tests::wrong ... FAILED

failures:

failures:
    tests::wrong

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 2 filtered out; finished in 0.26s

</system-out>
            <system-err>
thread &apos;tests::wrong&apos; (24507) panicked at src/lib.rs:8:133:
assertion `left == right` failed
  left: 3
 right: 4
stack backtrace:
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.
</system-err>
        </testcase>
    </testsuite>
    <testsuite name="calc::api" tests="1" skipped="0" errors="0" failures="0">
        <testcase name="panics" classname="calc::api" timestamp="2026-12-26T08:02:51.473+00:00" time="0.279"/>
    </testsuite>
</testsuites>
