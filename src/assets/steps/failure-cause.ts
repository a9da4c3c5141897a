import { QUOTED_PATH } from '../../platform/errors.ts';

/**
 * Strips asset-specific details from an error message, so that failures can be grouped by cause.
 */
export function causeOf(error: string): string {
  return error
    .replace(QUOTED_PATH, "'/…'")
    .replace(/(\w+:\/\/[^/\s]+)\/\S*/g, '$1/…')
    .replace(/(?<=^|\s)\/\S+/g, '/…')
    .replace(/"[^"]*"/g, '"…"')
    .replace(/\b[\da-f]{8}[\da-f-]{24,}\b/g, '…')
    .replace(/\s+/g, ' ')
    .slice(0, 300);
}
