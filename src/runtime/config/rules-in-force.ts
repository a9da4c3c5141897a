import { existsSync } from 'node:fs';
import path from 'node:path';
import { pick } from '../../assets/records/state.ts';
import {
  findRuleSet,
  RULE_KEYS,
  taxonomyOf,
  versionInForce,
  versionsToCatchUpFrom,
  type RuleHistory,
  type WrittenRules,
} from '../../operations/rules/rule-sets.ts';
import type { Metadata } from '../../platform/metadata.ts';
import type { Db } from '../../storage/catalog/catalog.ts';
import { ownerOf, relativePathsIn, withConnections } from './connections.ts';
import { readSecrets, type OwnFile } from './own-file.ts';
import { sectionsSchema, type Config } from './schema.ts';

/** Keeps a process's configuration at the rules that the catalog has in force. */
export class RulesInForce implements RuleHistory {
  readonly config: Config;
  version = 0;
  lacks: RuleHistory['lacks'] = new Map();
  readonly own: OwnFile;
  /** Whether the process started with a file whose rules had already been replaced. */
  hasOlderFile = false;
  #earlier = new Map<number, Config>();

  constructor(own: OwnFile) {
    this.own = own;
    this.config = { ...own.config };
  }

  /** One small query, unless the rules have changed. */
  async refresh(db: Db): Promise<void> {
    const version = await versionInForce(db);
    if (version <= this.version) return;
    // A process that started with no file gets its first one by `apply`, with no restart.
    this.own.exists ||= existsSync(this.own.file);
    // The file may have gained the secrets of the new rules. If it is faulty now, those that it had remain.
    const secrets = this.own.exists ? await readSecrets(this.own.file).catch(() => []) : [];
    for (const [name, secret] of secrets) this.own.secrets.set(name, secret);
    const { rules } = await findRuleSet(db, version);
    const { config, lacks } = await this.#parse(rules);
    if (version <= this.version) return;
    Object.assign(this.config, config);
    Object.assign(this, { version, lacks });
    this.hasOlderFile &&= JSON.stringify(rules) !== JSON.stringify(this.own.rules);
  }

  async earlier(db: Db): ReturnType<RuleHistory['earlier']> {
    const versions = await versionsToCatchUpFrom(db);
    const parsed = new Map<number, Config>();
    for (const { version } of versions) {
      const known = this.#earlier.get(version);
      parsed.set(
        version,
        known ?? (await this.#parse((await findRuleSet(db, version)).rules)).config,
      );
    }
    this.#earlier = parsed;
    return [...parsed.values()].map((it, at) => ({
      ...it,
      replacedAt: versions[at + 1]?.appliedAt,
    }));
  }

  /** Relative paths are resolved against this process's own file. */
  async #parse(written: WrittenRules): Promise<Pick<this, 'config' | 'lacks'>> {
    const { file, exists, secrets, config: own } = this.own;
    const schema = sectionsSchema(path.dirname(file));
    const lacks = new Map<string, string>();
    const filled = (unfit: string[]): Metadata =>
      withConnections(
        written.sections,
        (name, keys) =>
          unfit.includes(ownerOf(keys))
            ? undefined
            : (secrets.get(name)?.value ?? process.env[name]),
        (keys, why) => lacks.set(ownerOf(keys), lacks.get(ownerOf(keys)) ?? why),
      );
    for (const keys of exists ? [] : relativePathsIn(filled([])))
      lacks.set(
        ownerOf(keys),
        `${keys.join('.')} is relative to a millrace.yaml, and this process has none.`,
      );
    const first = schema.safeParse(filled([]));
    // The rules were checked when they were applied, so only this process's variables can be at fault.
    const rules =
      first.data ?? schema.parse(filled(first.error.issues.map((issue) => ownerOf(issue.path))));
    const taxonomy = await taxonomyOf(written);
    const access = { ...own.access, selfApproval: rules.access.selfApproval };
    return { config: { ...own, ...pick(rules, RULE_KEYS), access, taxonomy }, lacks };
  }
}
