import process from 'node:process';

const NEEDS =
  'TEST_DATABASE_URL, TEST_S3_ENDPOINT, MILLRACE_SAMPLES or MILLRACE_TEST_MODELS, or ffmpeg, Chromium, openssh-server, vsftpd or libnss-wrapper';

/** Names the suites that this machine could not run, and under TEST_EVERYTHING fails on any. */
export default class SkippedReporter {
  onRunComplete(_, { testResults }) {
    const skipped = testResults
      .flatMap((file) => file.testResults.map((test) => ({ ...test, file: file.testFilePath })))
      .filter(({ status }) => status === 'pending')
      .map(
        ({ file, ancestorTitles, title }) =>
          `  ${file.split('/test/').pop()}: ${ancestorTitles[0] ?? title}`,
      );
    if (skipped.length === 0) return;
    const list = [...new Set(skipped)].sort().join('\n');
    process.stderr.write(`\nSkipped for want of ${NEEDS} (see docs/development.md):\n${list}\n`);
    if (process.env.TEST_EVERYTHING) this.error = new Error('Nothing may be skipped.');
  }

  getLastError() {
    return this.error;
  }
}
