/** Formats a value for editing. A list has one item per line. */
export function textOf(value: unknown): string {
  if (value === undefined || value === null) return '';
  if (Array.isArray(value)) return value.map(textOf).join('\n');
  return typeof value === 'string' ? value : JSON.stringify(value);
}

/**
 * Parses edited text as the type of the value that it replaces, so a code such as 007 stays text.
 */
export function valueOf(text: string, replaced: unknown): unknown {
  const trimmed = text.trim();
  if (Array.isArray(replaced)) {
    const lines = trimmed.split('\n').filter((line) => line.trim());
    return lines.map((line) => valueOf(line, replaced[0]));
  }
  if (replaced === undefined || replaced === null || typeof replaced === 'string') return trimmed;
  try {
    const parsed: unknown = JSON.parse(trimmed);
    return typeof parsed === typeof replaced ? parsed : trimmed;
  } catch {
    return trimmed;
  }
}

export function textsIn(value: unknown): string[] {
  return [value ?? []].flat().map(textOf);
}

/** A value on one line, as one side of a change. */
export function lineOf(value: unknown): string {
  return textsIn(value).join(', ') || 'nothing';
}
