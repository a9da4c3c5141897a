import process from 'node:process';

/** After a run of everything, lists each file's time, slowest first. */
export default class TimesReporter {
  onRunComplete(_, { testResults }) {
    if (!process.env.TEST_EVERYTHING) return;
    const lines = testResults
      .map(({ testFilePath, perfStats }) => [perfStats.runtime / 1000, testFilePath])
      .sort(([one], [other]) => other - one)
      .map(([seconds, file]) => `${seconds.toFixed(1).padStart(7)}  ${file.split('/test/').pop()}`);
    process.stderr.write(`\nSeconds for each file:\n${lines.join('\n')}\n`);
  }
}
