// The report of one run of a JavaScript test runner, and what the host asks of that run.
'use strict';

// Bound now, since a test may replace what the modules hold.
const { closeSync, openSync, readFileSync, realpathSync, unlinkSync, writeSync } = require('fs');
const path = require('path');
const { fileURLToPath } = require('url');
const { stripVTControlCharacters } = require('util');

// The host shortens a message further, once it has taken secrets out.
const MAX_MESSAGE = 10_000;

/**
 * @typedef {'passed' | 'failed' | 'error' | 'skipped'} State
 * @type {{
 *   root: string,
 *   only: {file: string | null}[] | null,
 *   on_failure: 'continue' | 'stop' | null,
 *   additions: [name: string, entry: string, separator: string][],
 * }}
 */
const settings = JSON.parse(readFileSync(path.join(__dirname, 'settings.json'), 'utf8'));
const root = settings.root + path.sep;

/** The whole paths of the selected files, or null for all. */
const selectedFiles = settings.only && [...new Set(settings.only.flatMap(({ file }) => (file ? [root + file] : [])))];

/** @param {string} file */
function realPath(file) {
  try {
    return realpathSync(file.startsWith('file:') ? fileURLToPath(file) : file);
  } catch {
    return file;
  }
}

/** @param {string} file */
function isSelected(file) {
  return !selectedFiles || selectedFiles.includes(realPath(file));
}

/** Gives the tests the user's own environment, so that a runner which they start does not report. */
function hideHooks() {
  for (const [name, entry, separator] of settings.additions) {
    const value = process.env[name];
    if (value === entry) {
      delete process.env[name];
    } else if (value) {
      process.env[name] = value.replace(entry + separator, '').replace(separator + entry, '');
    }
  }
}

/**
 * A failure's words without colours or the stack.
 * @param {unknown} error
 */
function messageOf(error) {
  const { name, message } = Object(error);
  const text = typeof message === 'string' ? `${name ?? 'Error'}: ${message}` : String(error ?? '');
  const lines = stripVTControlCharacters(text).split('\n');
  const words = lines.filter((line) => line.trim() && !/^\s+at /.test(line)).join('\n');
  return words.split(root).join('').trim().slice(0, MAX_MESSAGE);
}

class Report {
  /**
   * The report of this process, for a reporter that the runner loads by its path.
   * @type {Report}
   */
  static current;

  /**
   * @param {string} runner
   * @param {boolean} [testsRunElsewhere] Then no test can end this process, and an early exit 0 is the runner's own.
   */
  constructor(runner, testsRunElsewhere) {
    Report.current = this;
    this.path = path.join(__dirname, 'reports', `${process.pid}-${process.hrtime.bigint()}.jsonl`);
    this.descriptor = openSync(this.path, 'a');
    this.isEmpty = true;
    this.hasFailure = false;
    this.write({ runner });
    const exit = process.exit.bind(process);
    process.on('exit', (code) => {
      if (this.isEmpty && (code || process.exitCode || testsRunElsewhere)) {
        // The runner gave up before it reported, and its console says why.
        unlinkSync(this.path);
      } else if (this.hasFailure && settings.on_failure === 'continue') {
        // The rest of the command is to run, and the host restores the exit code.
        closeSync(openSync(path.join(__dirname, 'held'), 'a'));
        exit(0);
      }
    });
  }

  /** @param {object} line */
  write(line) {
    // Half of a surrogate pair would make the line unreadable.
    const json = JSON.stringify(line, (_key, value) => (typeof value === 'string' ? `${Buffer.from(value)}` : value));
    writeSync(this.descriptor, json + '\n');
  }

  /**
   * @param {string | undefined} place The test file's whole path.
   * @param {string[]} titles Those of the groups, then the test's own. None for a file that did not load.
   * @param {State} state
   * @param {unknown} [error]
   * @param {number} [line]
   */
  add(place, titles, state, error, line) {
    const real = place && realPath(place);
    const file = real && real.startsWith(root) ? real.slice(root.length) : null;
    const isFailure = state === 'failed' || state === 'error';
    const message = isFailure ? messageOf(error) : '';
    const name = titles.join(' > ');
    this.isEmpty = false;
    this.hasFailure ||= isFailure;
    this.write({ test: { suite: file ?? '', name, function: titles.at(-1), file, line, state, message } });
  }

  end() {
    this.isEmpty = false;
    this.write({ end: true });
  }
}

module.exports = { Report, hideHooks, isSelected, realPath, selectedFiles, settings };
