import { commandsPage } from './commands.ts';
import { routesPage } from './routes.ts';
import { settingsPage } from './settings.ts';

const NOTICE = '<!-- Written by `npm run reference`. Change the source, not this file. -->';

/** The text of each generated page, by its file. */
export async function referencePages(): Promise<Record<string, string>> {
  const page = (blocks: string[]): string => `${[NOTICE, ...blocks].join('\n\n')}\n`;
  return {
    'docs/reference/settings.md': page(settingsPage()),
    'docs/reference/commands.md': page(commandsPage()),
    'docs/reference/routes.md': page(await routesPage()),
  };
}
