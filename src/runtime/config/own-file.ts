import { createHash } from 'node:crypto';
import { hostname } from 'node:os';
import { requireKnownTerms } from '../../assets/approval/rules.ts';
import { RULE_KEYS, type WrittenRules } from '../../operations/rules/rule-sets.ts';
import type { Metadata } from '../../platform/metadata.ts';
import { loadTaxonomy } from '../../processing/taxonomy/load-taxonomy.ts';
import { headingsIn } from '../../processing/taxonomy/one-of.ts';
import { separateSecrets, type Separated } from './connections.ts';
import { loadConfig, type ConfigFile } from './load-config.ts';
import type { Config } from './schema.ts';

/** This machine's `millrace.yaml`, divided into the rules and what stays with a process. */
export interface OwnFile extends Pick<ConfigFile, 'file' | 'exists'> {
  /** The host and the path. */
  place: string;
  config: Config;
  rules: WrittenRules;
  secrets: Separated['secrets'];
  /** For each setting that is read only at start-up, a checksum by which to tell that it has changed. */
  checksums: Record<string, string>;
}

export async function readOwnFile(
  named: string | undefined,
  onNote?: (note: string) => void,
): Promise<OwnFile> {
  const { file, exists, written, sections } = await loadConfig(named);
  const { taxonomy: termFile, taxonomyLanguage: language } = sections;
  const taxonomy = await loadTaxonomy(termFile, { language, onNote });
  requireKnownTerms(sections, taxonomy);
  headingsIn(taxonomy, sections.mapping.oneOf);

  const { secrets, sections: rules } = separateSecrets(rulesIn(written), process.env);
  const terms = taxonomy.terms.map(({ levels, synonyms }) => ({ levels, synonyms }));
  const { selfApproval, ...access } = (written.access ?? {}) as Metadata;
  const settings = Object.entries<unknown>({ ...written, access })
    .filter(([key]) => !RULE_KEYS.some((each) => each === key) && !key.startsWith('taxonomy'))
    .concat([...secrets.values()].map(({ place, value }) => [place, value]));
  return {
    file,
    exists,
    place: `${hostname()}:${file}`,
    config: { ...sections, taxonomy },
    rules: { sections: rules, terms: termFile === undefined ? null : terms },
    secrets,
    checksums: Object.fromEntries(settings.map(([key, value]) => [key, checksumOf(value)])),
  };
}

/** Reads the file for its secrets alone, which need no taxonomy. */
export async function readSecrets(named: string | undefined): Promise<Separated['secrets']> {
  return separateSecrets(rulesIn((await loadConfig(named)).written), process.env).secrets;
}

function rulesIn(written: Metadata): Metadata {
  const { selfApproval } = (written.access ?? {}) as Metadata;
  return {
    ...Object.fromEntries(
      RULE_KEYS.flatMap((key) => (key in written ? [[key, written[key]]] : [])),
    ),
    ...(selfApproval === true && { access: { selfApproval } }),
  };
}

/** It goes into the catalog, so it is too short to confirm a guess at a secret. */
function checksumOf(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 4);
}
