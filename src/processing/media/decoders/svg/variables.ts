// librsvg knows no CSS variables, and draws black where one is used. So their values are filled in.

/** Style sheets and tags. What lies between them is the drawing's own text. */
const STYLED = /<style\b[^<>]*(?<!\/)>[^]*?(?:<\/style>|$)|<[^<>]*>/g;
const STYLE_ATTRIBUTE = /\sstyle\s*=\s*(?:"([^"]*)"|'([^']*)')/;
const DECLARATION = /(?<![\w-])(--[\w-]+)\s*:((?:&\w{2,4};|[^;{}<]){1,1000})/g;
/** An innermost use: its fallback may hold a colour function, but no other variable. */
const USE = /var\(\s*(--[\w-]+)\s*(?:,((?:(?!var\()[^()]|\([^()]{0,200}\)){0,1000}))?\)/g;
/** A preview shows a drawing as it is by default, and not, say, in a dark theme. */
const MEDIA_RULE = /@media([^{}@]*)\{(?:[^{}@]*\{[^{}]*\})*[^{}@]*\}/g;
const DEFAULT_MEDIA = /^(?:\s|only|screen|all|and|\(\s*prefers-color-scheme\s*:\s*light\s*\))*$/i;

/** Variables that are defined by each other could otherwise grow without end. */
const MOST_LEVELS = 8;
const MOST_ADDED = 2 ** 24;

export function withVariablesFilledIn(markup: string, warnings: string[]): string {
  if (!markup.includes('var(')) return markup;
  const values = valuesIn(markup, warnings);
  let room = MOST_ADDED;
  return markup.replace(STYLED, (styled) => {
    const isTag = !styled.startsWith('<style');
    const own = isTag ? new Map(declarationsIn(styled)) : undefined;
    for (let level = 0; level < MOST_LEVELS && styled.includes('var('); level++)
      styled = styled.replace(USE, (_, name: string, fallback = 'inherit') => {
        const value = own?.get(name) ?? values.get(name);
        if (value === undefined || (room -= value.length) < 0) return fallback as string;
        return isTag ? value.replaceAll('"', '&quot;').replaceAll("'", '&apos;') : value;
      });
    return styled;
  });
}

function valuesIn(markup: string, warnings: string[]): Map<string, string> {
  const values = new Map<string, string>();
  let varying: string | undefined;
  for (const [styled] of markup.matchAll(STYLED)) {
    for (const [name, value] of declarationsIn(styled)) {
      if (!values.has(name)) values.set(name, value);
      else if (values.get(name) !== value) varying ??= name;
    }
  }
  if (varying)
    warnings.push(
      `The CSS variable ${varying} has several values, and the preview may show the wrong one. ` +
        'Export the drawing without variables',
    );
  return values;
}

function declarationsIn(styled: string): [name: string, value: string][] {
  if (!styled.includes('--')) return [];
  const css = styled.startsWith('<style')
    ? styled.replace(MEDIA_RULE, (rule, queries: string) =>
        queries.split(',').some((query) => DEFAULT_MEDIA.test(query)) ? rule : '',
      )
    : (STYLE_ATTRIBUTE.exec(styled)?.slice(1).join('') ?? '');
  return [...css.matchAll(DECLARATION)].map(([, name = '', value = '']) => [
    name,
    value.replace('!important', '').trim(),
  ]);
}
