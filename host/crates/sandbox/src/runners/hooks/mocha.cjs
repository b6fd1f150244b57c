// Makes mocha write the report, select files, and stop or go on after a failure. Its own reporter stays.
'use strict';

const { createRequire } = require('module');
const { Report, hideHooks, isSelected, settings } = require('./report.cjs');

/**
 * @typedef {{file?: string, type?: string, titlePath(): string[]}} Test
 * @typedef {{tests: Test[], suites: Suite[], bail(stops: boolean): void}} Suite
 */

/** @param {Suite} suite */
function prepare(suite) {
  suite.tests = suite.tests.filter(({ file }) => !file || isSelected(file));
  if (settings.on_failure) suite.bail(settings.on_failure === 'stop');
  suite.suites.forEach(prepare);
}

/** @param {string} program */
function attach(program) {
  const loaded = createRequire(program)('mocha');
  const Mocha = loaded.default ?? loaded;
  const { emit } = Mocha.Runner.prototype;
  const { loadFilesAsync } = Mocha.prototype;
  /** @type {Report | undefined} */
  let report;
  /**
   * The first runner. A later one is a test's doing.
   * @type {unknown}
   */
  let outermost;

  // The report begins only here, since mocha may start itself again with options for Node.
  const begin = () => {
    hideHooks();
    return (report ??= new Report('mocha'));
  };

  Mocha.prototype.loadFilesAsync = async function (/** @type {unknown[]} */ ...options) {
    const opened = begin();
    let file;
    this.suite.on('pre-require', (/** @type {unknown} */ _context, /** @type {string} */ path) => (file = path));
    try {
      return await loadFilesAsync.apply(this, options);
    } catch (error) {
      if (!outermost) {
        opened.add(file, [], 'error', error);
        opened.end();
      }
      throw error;
    }
  };

  Mocha.Runner.prototype.emit = function (/** @type {string} */ event, /** @type {[Test, unknown]} */ ...details) {
    const [test, error] = details;
    if (event === 'start' && !outermost) {
      outermost = this;
      begin();
      prepare(this.suite);
    } else if (report && this === outermost) {
      const failure = test?.type === 'hook' ? 'error' : 'failed';
      const state = /** @type {const} */ ({ pass: 'passed', pending: 'skipped', fail: failure })[event];
      if (state) report.add(test.file, test.titlePath(), state, error);
      if (event === 'end') report.end();
    }
    return emit.call(this, event, ...details);
  };
}

module.exports = { attach };
