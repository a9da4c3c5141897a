import path from 'node:path';
import Database from 'better-sqlite3';
import { codeOf, PermanentError } from './errors.ts';

/**
 * Holds a data folder for this process. SQLite's is the one portable lock that the system itself
 * releases when its holder dies, so there is never a stale one to judge.
 */
export function lockFolder(folder: string): { release(): void } {
  const lock = new Database(path.join(folder, 'lock'), { timeout: 0 });
  try {
    lock.exec('pragma journal_mode = memory; begin exclusive');
  } catch (error) {
    lock.close();
    if (codeOf(error) !== 'SQLITE_BUSY') throw error;
    throw new PermanentError(
      `Another Millrace is running in ${folder}. Stop it, or set MILLRACE_DATA to another folder.`,
    );
  }
  return { release: () => void lock.close() };
}
