// Vitest loads a reporter only as an ES module, and through a loader of its own.
import { createRequire } from 'node:module';

const { report } = createRequire(import.meta.url)('./vitest.cjs');

export default class {
  /** @param {unknown[]} files */
  onFinished(files) {
    report(files);
  }

  /** @param {{task: unknown}[]} modules */
  onTestRunEnd(modules) {
    report(modules.map(({ task }) => task));
  }
}
