import { Refusal } from '../../../platform/errors.ts';
import type { Bytes, Patch } from '../embedded/bytes.ts';

/** The most that is held in memory of one encoded or compressed part of a file. */
export const LARGEST_PART = 2 ** 28;

/** A structure that can hold a position, wherever in a file it lies. */
export interface Carrier {
  /** Matches the structure's first bytes. It has no capturing group. */
  signature: RegExp;
  /** Reads what the signature matched, which may be chance bytes in a picture. */
  inspect(search: Search, at: number, signature: string): Promise<Finding | undefined>;
}

export interface Finding {
  /** They remove the position. There are none if there is no position. */
  patches: Patch[];
  /** Set if the carrier has searched everything up to here itself. */
  end?: number;
}

export interface Search {
  bytes: Bytes;
  /** Searches a decoded part. Returns it without its positions, or undefined if it has none. */
  within(part: Buffer): Promise<Buffer | undefined>;
}

/** The file has a position that cannot be removed, or a part that cannot be searched for one. */
export class NotCleanError extends Refusal {
  override name = 'NotCleanError';

  constructor(message: string) {
    super('conflict', message);
  }

  static unremovable(where: string): NotCleanError {
    return new NotCleanError(
      `The file holds a GPS position that could not be removed, ${where}. Upload a version without it, or allow it with \`keepPosition\`.`,
    );
  }

  static unreadable(why: string): NotCleanError {
    return new NotCleanError(
      `The file could not be checked for a GPS position: ${why}. Upload a version that can be read, or allow it with \`keepPosition\`.`,
    );
  }
}
