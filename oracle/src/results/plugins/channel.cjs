// @ts-check
// What the JavaScript runners' plugins share: which tests to run, and where results go.
'use strict';
// Taken now, since tests mock these.
const { openSync, readFileSync, writeSync } = require('node:fs');
const { stringify } = JSON;
const results = process.env.CDIR_RESULTS;

/** @typedef {'Passed' | 'Failed' | 'Skipped' | 'Broken'} Outcome */

/** @type {{ only: boolean, tests: [file: string, name: string][] }} */
const { only, tests } = JSON.parse(readFileSync(`${__dirname}/../../javascript.selection`, 'utf8'));
const chosen = new Set(tests.map((test) => test.join('\0')));
/** @type {number | undefined} */
let log;

module.exports = {
  only,
  tests,
  isPartial: only || tests.length > 0,

  /** From here on, a runner in a child process is some test's business. */
  claim() {
    process.env.CDIR_IN_RUNNER = '1';
    log ??= openSync(`${results}/javascript.${process.pid}`, 'a');
  },

  release() {
    delete process.env.CDIR_IN_RUNNER;
  },

  /** @type {(file: string, name: string, outcome: Outcome) => void} */
  record(file, name, outcome) {
    log ??= openSync(`${results}/javascript.${process.pid}`, 'a');
    writeSync(log, `${stringify({ file, name: Buffer.from(name).toString(), outcome })}\n`);
  },

  /** @type {(file: string, pending: number) => void} So many more of the file's tests, or fewer, are yet to end. */
  expect(file, pending) {
    log ??= openSync(`${results}/javascript.${process.pid}`, 'a');
    writeSync(log, `${stringify({ file, pending })}\n`);
  },

  /** @type {(file: string) => boolean} */
  loads: (file) => (only ? tests.some((test) => test[0] === file) : !chosen.has(`${file}\0`)),

  /** @type {(file: string, name: string) => boolean} */
  runs: (file, name) => chosen.has(`${file}\0${name}`) === only,

  /**
   * Names tests in the order of their definition. The second of one name is `name #2`.
   * @returns {(file: string, titles: string[]) => string}
   */
  namer() {
    /** @type {Map<string, number>} */
    const seen = new Map();
    return (file, titles) => {
      const name = titles.join('::') || '(unnamed)';
      const count = (seen.get(`${file}\0${name}`) ?? 0) + 1;
      seen.set(`${file}\0${name}`, count);
      return count > 1 ? `${name} #${count}` : name;
    };
  },
};
