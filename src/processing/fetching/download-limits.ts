import bytes from 'bytes';
import ms from 'ms';
import { PermanentError } from '../../platform/errors.ts';
import type { FetchConfig } from './downloader.ts';

// The errors for a download that exceeds a limit, by whichever protocol.

export function tooLarge(subject: string, maxBytes: number): Error {
  return new PermanentError(
    `${subject} is larger than the limit of ${bytes(maxBytes)}. ` +
      'Send a smaller file, or raise the limit.',
  );
}

export function tooSlow(subject: string, config: FetchConfig): Error {
  return new Error(
    `${subject} took more than ${ms(config.overallTimeout)} to download. ` +
      'Check that server, or raise fetch.overallTimeout.',
  );
}

export function timeoutError(subject: string, config: FetchConfig): Error {
  return new Error(
    `${subject} sent nothing for ${ms(config.readTimeout)}. ` +
      'Check that server, or raise fetch.readTimeout.',
  );
}
