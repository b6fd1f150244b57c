// Runs before every Node program of a test command, and attaches a reporter if the program is a test runner.
'use strict';

/** Each runner's program, and the module that attaches to it. */
const RUNNERS = /** @type {const} */ ([
  [/\/(jest(-cli)?\/bin\/jest|react-scripts\/scripts\/test)\.js$/, './jest.cjs'],
  [/\/vitest\/vitest\.mjs$/, './vitest.cjs'],
  [/\/mocha\/(bin\/_?mocha(\.js)?|lib\/cli\/cli\.c?js)$/, './mocha.cjs'],
]);
const OLDEST_NODE = 18;

function attach() {
  const { hideHooks, isSelected, realPath, settings } = require('./report.cjs');
  const program = realPath(process.argv[1] ?? '');
  const runner = RUNNERS.find(([pattern]) => pattern.test(program));
  if (process.env.NODE_TEST_CONTEXT) {
    // `node --test` starts a process for each file.
    hideHooks();
    if (!isSelected(program)) process.exit(0);
  } else if (runner) {
    require(runner[1]).attach(program);
  } else {
    // The stand-in for `node` took its folder off the PATH, and this program may be one that starts runners, as npm is.
    const [[name, folder, separator]] = settings.additions;
    const value = process.env[name];
    if (value && !value.includes(folder)) process.env[name] = folder + separator + value;
  }
}

try {
  if (parseInt(process.versions.node) >= OLDEST_NODE && require('worker_threads').isMainThread) attach();
} catch {
  // A runner that is not as we know it runs without a report.
}
