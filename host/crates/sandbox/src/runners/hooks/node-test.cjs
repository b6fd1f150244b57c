// A reporter for `node --test` that writes the report, and stops at the first failure if it is asked to.
'use strict';

const path = require('path');
const { Transform } = require('stream');
const { Report, realPath, settings } = require('./report.cjs');

/**
 * @typedef {{
 *   name: string, nesting: number, file?: string, line?: number, message: string, skip?: unknown, todo?: unknown,
 *   expectFailure?: unknown, details?: {type?: string, error?: {failureType?: string, cause?: unknown}},
 * }} Data
 */

const report = new Report('node --test');
/**
 * The titles of the tests that have started, by their depth.
 * @type {string[]}
 */
const titles = [];
/**
 * What each file has printed as errors.
 * @type {Map<string, string>}
 */
const printed = new Map();
/** The depth of the test that ended last. */
let lastDepth = 0;

/**
 * @param {boolean} passed
 * @param {Data} data
 */
function addTest(passed, { name, nesting, file, line, skip, todo, expectFailure, details }) {
  const isGroup = details?.type === 'suite' || lastDepth > nesting;
  const error = details?.error;
  lastDepth = nesting;
  if (nesting === 0 && file && realPath(path.resolve(name)) === realPath(file)) {
    // A file stands as a test of its own if it has none, or if its process ended in an error.
    const cause = printed.get(realPath(file))?.match(/^\w*Error\b[^]*/m)?.[0];
    if (!passed && error?.failureType !== 'subtestsFailed') report.add(file, [], 'error', cause ?? error);
  } else if (!isGroup || !(passed || error?.failureType === 'subtestsFailed')) {
    const isExcused = [skip, todo, expectFailure].some((it) => it !== undefined && it !== false);
    const state = isExcused ? 'skipped' : passed ? 'passed' : 'failed';
    report.add(file, [...titles.slice(0, nesting), name], state, error?.cause ?? error, line);
  }
}

module.exports = new Transform({
  writableObjectMode: true,
  transform(/** @type {{type: string, data: Data}} */ { type, data }, _encoding, done) {
    if (type === 'test:start') {
      titles[data.nesting] = data.name;
    } else if (type === 'test:stderr' && data.file) {
      const file = realPath(data.file);
      printed.set(file, (printed.get(file) ?? '') + data.message.trimEnd() + '\n');
    } else if (type === 'test:pass' || type === 'test:fail') {
      addTest(type === 'test:pass', data);
    }
    if (report.hasFailure && settings.on_failure === 'stop') {
      report.end();
      process.exit(1);
    }
    done();
  },
  flush(done) {
    report.end();
    done();
  },
});
