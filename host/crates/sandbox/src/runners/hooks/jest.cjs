// Makes Jest write the report, select files, and stop or go on after a failure.
'use strict';

const { Report, hideHooks, selectedFiles, settings } = require('./report.cjs');

/**
 * @typedef {{
 *   ancestorTitles: string[], title: string, status: string, failureMessages: string[], location?: {line: number},
 * }} TestResult
 * @typedef {{
 *   testFilePath: string, testResults: TestResult[], testExecError?: unknown, failureMessage?: string,
 * }} FileResult
 */

const RUNS_NO_TESTS = /^(-v|-h|--(version|help|listTests|showConfig|clearCache|init))$/;

function attach() {
  let own = process.argv.slice(2);
  if (own.some((it) => RUNS_NO_TESTS.test(it) || it.startsWith('--testResultsProcessor'))) return;
  new Report('Jest');
  hideHooks();
  const added = [];
  if (selectedFiles) {
    // Jest refuses an option that is given twice.
    own = own.filter((it) => !/^--(passWithNoTests|coverage|collectCoverage|runTestsByPath)(=|$)/.test(it));
    const patterns = selectedFiles.map((file) => `${file.replace(/[^\w/]/g, '\\$&')}$`);
    added.push(...patterns, '--passWithNoTests', '--coverage=false');
  }
  if (settings.on_failure) {
    const isBail = (/** @type {string | undefined} */ it) => /^(-b$|--bail)/.test(it ?? '');
    own = own.filter((it, at, all) => !isBail(it) && !(isBail(all[at - 1]) && /^\d+$/.test(it)));
    added.push(`--bail=${Number(settings.on_failure === 'stop')}`);
  }
  // A processor leaves the project's reporters in place, but is not called after a bail.
  if (settings.on_failure === 'stop') {
    added.push('--reporters=default', `--reporters=${__filename}`);
  } else {
    added.push(`--testResultsProcessor=${__filename}`);
  }
  // It comes last, so that no option above takes the user's first argument for its value.
  added.push('--testLocationInResults=true');
  process.argv.splice(2, Infinity, ...added, ...own.filter((it) => it !== '--testLocationInResults'));
}

/** @param {FileResult} file */
function addFile({ testFilePath, testResults, testExecError, failureMessage }) {
  if (testExecError) {
    const cause = failureMessage?.replace(/^.*Test suite failed to run.*$/m, '');
    Report.current.add(testFilePath, [], 'error', cause || testExecError);
  }
  for (const { ancestorTitles, title, status, failureMessages, location } of testResults) {
    const state = status === 'passed' || status === 'failed' ? status : 'skipped';
    Report.current.add(testFilePath, [...ancestorTitles, title], state, failureMessages[0], location?.line);
  }
}

/**
 * Jest calls this as a processor of results, and constructs it as a reporter.
 * @param {{testResults: FileResult[]}} results
 */
function reporter(results) {
  if (new.target) {
    return {
      onTestResult: (/** @type {unknown} */ _test, /** @type {FileResult} */ file) => addFile(file),
      onRunComplete: () => Report.current.end(),
    };
  }
  results.testResults.forEach(addFile);
  Report.current.end();
  return results;
}

module.exports = Object.assign(reporter, { attach });
