import { setTimeout as sleep } from 'node:timers/promises';
import { crc32 } from 'node:zlib';
import { isWrittenWithin } from '../../../processing/fetching/servers/file-servers.ts';
import { USUAL_STABLE_MS } from '../../urls/feed-access.ts';
import type { ListedFile } from './listing.ts';

/** A server's clock may be off by as much as a time zone, so a file this old may be new. */
const RECENT_MS = 86_400_000;

/**
 * Tells which files on a server are still being uploaded. No protocol says so, and the server's clock
 * cannot be trusted, so recent files are looked at twice, with a pause between.
 */
export class UploadsUnderWay {
  readonly #stableMs: number;
  /** One number for each recent file. */
  readonly #seen = new Set<number>();

  constructor(stableMs: number) {
    this.#stableMs = stableMs;
  }

  /** The first look. */
  note(file: ListedFile): void {
    if (isRecent(file)) this.#seen.add(checksumOf(file));
  }

  /** Returns false, and at once, if no file needs a second look. */
  async pause(): Promise<boolean> {
    if (this.#seen.size === 0) return false;
    await sleep(Math.min(this.#stableMs, USUAL_STABLE_MS));
    return true;
  }

  /** The second look. */
  has(file: ListedFile): boolean {
    if (isWrittenWithin(this.#stableMs, file.touchedAtMs ?? 0)) return true;
    return isRecent(file) && !this.#seen.has(checksumOf(file));
  }
}

function isRecent({ touchedAtMs }: ListedFile): boolean {
  return !touchedAtMs || touchedAtMs > Date.now() - RECENT_MS;
}

function checksumOf({ location, mark }: ListedFile): number {
  return crc32(`${location} ${mark}`) | 0;
}
