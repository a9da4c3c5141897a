import { createHash } from 'node:crypto';
import path from 'node:path';
import type { Metadata } from '../../platform/metadata.ts';
import { mapTexts, VARIABLE, type Keys } from './variables.ts';

// The rules name addresses and secrets, and the catalog must hold no secret. So the stored rules have
// variables in those places, which each process fills in for itself.

const CONNECTION =
  /^(feeds\.[\w-]+\.(sources|files|credentials)|customSteps\.[\w-]+\.(url|secret|module|options)|lookup\.(url|headers)|publish\.[\w-]+\.(path|bucket|prefix))(\.|$)/;
const ALWAYS_SECRET = /^(feeds\.[\w-]+\.credentials|customSteps\.[\w-]+\.secret|lookup\.headers)\b/;
const NAME_OF_SECRET =
  /key$|token|secret|passw|pass(phrase)?$|pwd|sig(nature)?$|auth(orization)?$|credential|^code$/i;

/** In a URL: the user and the password, and each parameter of the query. */
const USER_INFO = /(?<=^[\w+.:-]+:\/\/)[^/?#]+(?=@)/;
const PARAMETER = /(?<=[?&]([^=&]+)=)[^&#]+/g;

export interface Separated {
  sections: Metadata;
  /** The secrets that were written out in the file, by the variable that now stands for each. */
  secrets: Map<string, { place: string; value: string }>;
}

/** Fills in the variables of the rules themselves, and leaves only variables where there are secrets. */
export function separateSecrets(written: Metadata, environment: NodeJS.ProcessEnv): Separated {
  const secrets: Separated['secrets'] = new Map();
  const fill = (text: string): string =>
    text.replace(VARIABLE, (_reference, name: string) => environment[name] ?? '');

  function hide(text: string, place: string): string {
    // `Bearer ${TOKEN}` hides its secret already, and `{sku}` stands for a field.
    if (/^(\w+ )?\$?\{[^}]+\}$/.test(text)) return text;
    const name = `FILE_${createHash('sha256').update(place).digest('hex').slice(0, 16)}`;
    secrets.set(name, { place, value: fill(text) });
    return `\${${name}}`;
  }

  const sections = mapTexts(written, (text, keys) => {
    const place = keys.join('.');
    if (!CONNECTION.test(place)) return fill(text);
    const isSecretOption = keys[2] === 'options' && keys.slice(3).some(isNameOfSecret);
    // A secret is known by the address that it is for, so that an older file's is never sent to a new one.
    if (ALWAYS_SECRET.test(place) || isSecretOption)
      return hide(text, place + hostOf(written, keys));
    if (!/^([\w+.:-]+:\/\/|\$\{)/.test(text)) return text;
    const address = `${ownerOf(keys)} at ${text.replace(USER_INFO, '').replace(/\?.*/, '')}`;
    return text
      .replace(USER_INFO, (user) => hide(user, `the password for ${address}`))
      .replace(PARAMETER, (value, name: string) =>
        isNameOfSecret(name) ? hide(value, `the ${name} for ${address}`) : value,
      );
  });
  return { sections, secrets };
}

/** The host of the lookup or the step that these keys lead into, as it is written. */
function hostOf(written: Metadata, [section = '', name = '']: Keys): string {
  const all = written[section] as Record<string, { url?: string }> & { url?: string };
  const url = section === 'lookup' ? all.url : all[name]?.url;
  const host = url?.replace(/^\w+:\/\/([^/?#]*@)?/, '').split(/[/?#]/)[0];
  return host ? ` for ${host}` : '';
}

function isNameOfSecret(name: string): boolean {
  return NAME_OF_SECRET.test(name);
}

/** The feed, step, target or lookup that a value belongs to, such as `feeds.vendor`. */
export function ownerOf(keys: PropertyKey[]): string {
  return keys.slice(0, keys[0] === 'lookup' ? 1 : 2).join('.');
}

/** A process that lacks a connection never uses it, but has to judge by the rules around it. */
function standInFor(keys: Keys, isAtStart: boolean): string {
  if (keys.at(-1) === 'secret') return btoa('lacking secret!!');
  return keys.at(-1) === 'url' && isAtStart ? 'https://lacking.invalid' : '0';
}

/** Fills in the connections, and calls `onLack` for each variable that has no value. */
export function withConnections(
  sections: Metadata,
  valueOf: (name: string, keys: Keys) => string | undefined,
  onLack: (keys: Keys, why: string) => void,
): Metadata {
  return mapTexts(sections, (text, keys) => {
    if (!CONNECTION.test(keys.join('.'))) return text;
    return text.replace(VARIABLE, (_reference, name: string, offset: number) => {
      const value = valueOf(name, keys);
      if (value) return value;
      const source = name.startsWith('FILE_')
        ? "a secret that this process's millrace.yaml does not have"
        : `the variable ${name}, which is not set or does not fit`;
      onLack(keys, `${keys.join('.')} needs ${source}.`);
      return standInFor(keys, offset === 0);
    });
  });
}

const PATH =
  /^(feeds\.[\w-]+\.(files|sources(\.\d+)?(\.(path|metadata))?)|customSteps\.[\w-]+\.module|publish\.[\w-]+\.path)$/;

export function relativePathsIn(sections: Metadata): Keys[] {
  const found: Keys[] = [];
  mapTexts(sections, (text, keys) => {
    if (PATH.test(keys.join('.')) && !path.isAbsolute(text) && !URL.canParse(text))
      found.push(keys);
    return text;
  });
  return found;
}
