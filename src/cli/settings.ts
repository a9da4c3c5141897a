import type { Settings } from '../platform/settings.ts';

export async function loadSettings(): Promise<Settings> {
  return (await import('../platform/settings.ts')).readSettings();
}
