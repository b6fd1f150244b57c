// Makes Vitest write the report, select files, and stop or go on after a failure.
'use strict';

const path = require('path');
const { Report, hideHooks, selectedFiles, settings } = require('./report.cjs');

/**
 * @typedef {{
 *   type: string, name: string, filepath?: string, tasks?: Task[], fails?: boolean, location?: {line: number},
 *   result?: {state: string, errors?: unknown[]},
 * }} Task
 */

const RUNS_NO_TESTS = ['-v', '--version', '-h', '--help', 'bench', 'list', 'init', '--clearCache', '--'];

function attach() {
  let own = process.argv.slice(2);
  if (own.some((it) => RUNS_NO_TESTS.includes(it))) return;
  new Report('Vitest', true);
  hideHooks();
  const added = own.some((it) => it.startsWith('--reporter')) ? [] : ['--reporter=default'];
  added.push(`--reporter=${path.join(__dirname, 'vitest-reporter.mjs')}`);
  if (selectedFiles) {
    own = own.filter((it) => !/^--(passWithNoTests|coverage)(=|$)/.test(it));
    added.push(...selectedFiles, '--passWithNoTests', '--coverage.enabled=false');
  }
  if (settings.on_failure) {
    own = own.filter((it, at, all) => !it.startsWith('--bail') && all[at - 1] !== '--bail');
    added.push(`--bail=${Number(settings.on_failure === 'stop')}`);
  }
  process.argv.splice(2, Infinity, ...own, ...added);
}

/**
 * @param {string | undefined} file
 * @param {Task} task
 * @param {string[]} titles
 */
function addTask(file, { tasks, result, fails, location }, titles) {
  const [error] = result?.errors ?? [];
  if (tasks) {
    // A group has an error of its own if it did not load or its hook failed.
    if (error) Report.current.add(file, titles, 'error', error);
    tasks.forEach((task) => addTask(file, task, [...titles, task.name]));
  } else if (result?.state === 'fail') {
    Report.current.add(file, titles, 'failed', error, location?.line);
  } else {
    Report.current.add(file, titles, result?.state === 'pass' && !fails ? 'passed' : 'skipped', null, location?.line);
  }
}

let hasReported = false;

/**
 * Vitest 3 calls a reporter in both its old and its new way.
 * @param {Task[]} files
 */
function report(files) {
  if (hasReported) return;
  hasReported = true;
  files.forEach((file) => addTask(file.filepath, file, []));
  Report.current.end();
}

module.exports = { attach, report };
