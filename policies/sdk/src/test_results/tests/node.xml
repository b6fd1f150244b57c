<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testcase name="adds" time="0.002243" classname="test"/>
	<testsuite name="more" time="0.002944" disabled="0" errors="0" tests="2" failures="1" skipped="0" hostname="host">
		<testcase name="wrong" time="0.001836" classname="test" failure="3 == 4">
			<failure type="testCodeFailure" message="3 == 4">
[Error [ERR_TEST_FAILURE]: 3 == 4] {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: AssertionError [ERR_ASSERTION]: 3 == 4
      at TestContext.&lt;anonymous> (/project/test/calc.test.js:4:51) {
    generatedMessage: true,
    code: 'ERR_ASSERTION',
    actual: 3,
    expected: 4,
    operator: '=='
  }
}
			</failure>
		</testcase>
		<testcase name="right #1" time="0.000250" classname="test"/>
	</testsuite>
	<testcase name="later" time="0.000220" classname="test">
		<skipped type="skipped" message="true"/>
	</testcase>
	<testcase name="some day" time="0.000217" classname="test">
		<skipped type="todo" message="true"/>
	</testcase>
	<!-- tests 5 -->
	<!-- suites 1 -->
	<!-- pass 2 -->
	<!-- fail 1 -->
	<!-- cancelled 0 -->
	<!-- skipped 1 -->
	<!-- todo 1 -->
	<!-- duration_ms 227.541677 -->
</testsuites>
