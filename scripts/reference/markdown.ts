export function code(text: string): string {
  return `\`${text}\``;
}

/** A description as Markdown: signs outside code stay text, and a page that it names is a link. */
export function prose(text: string): string {
  return text
    .replace(/^[a-z](?=[a-z']*,?( |$))/, (first) => first.toUpperCase())
    .replace(/`[^`]*`|[*<]/g, (found) => (found.length > 1 ? found : `\\${found}`))
    .replace(/docs\/([\w-]+\.md)/g, '[$1](../$1)');
}

export function table(headings: string[], rows: string[][]): string {
  return [headings, headings.map(() => '---'), ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`)
    .join('\n');
}
