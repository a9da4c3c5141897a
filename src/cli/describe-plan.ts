import path from 'node:path';
import ms from 'ms';
import { CONSEQUENCES, type Consequence } from '../operations/rules/impact.ts';
import type { Plan } from '../operations/rules/plan.ts';
import type { Json } from '../platform/metadata.ts';
import { counted, printable } from './output.ts';

const MOST_DIFFERENCES = 40;

export function describePlan(plan: Plan): string {
  const { needRestart, leftPlaces } = plan;
  const paragraphs = [
    differencesIn(plan),
    consequencesOf(plan),
    plan.taughtTerms.map(({ from, to }) =>
      to
        ? `The examples of ${from} follow it to ${to}.`
        : `The examples of ${from} are not used while that term is gone.`,
    ),
    leftPlaces.flatMap(({ target, from, to }) => [
      `The target ${target} leaves ${from}. The files there stay, and no takedown will reach them.`,
      ...(to && path.isAbsolute(to)
        ? [`Publishing waits until ${path.join(to, '.millrace-staging')} exists.`]
        : []),
    ]),
    needRestart.length > 0
      ? [`These take effect only in a process that is restarted: ${needRestart.join(', ')}.`]
      : [],
  ];
  return paragraphs
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.map(printable).join('\n'))
    .join('\n\n');
}

function differencesIn({ version, isNew, differences }: Plan): string[] {
  if (!isNew) return [`The file has the rules that are in force, as version ${version}.`];
  const unlisted = differences.length - MOST_DIFFERENCES;
  return [
    `The file differs from the rules in force, version ${version}:`,
    ...differences
      .slice(0, MOST_DIFFERENCES)
      .flatMap(({ field, from, to }) => [
        `  ${field}`,
        ...(from === null ? [] : [`    - ${inText(from)}`]),
        ...(to === null ? [] : [`    + ${inText(to)}`]),
      ]),
    ...(unlisted > 0 ? [`  and ${unlisted} more, which --json lists`] : []),
  ];
}

function consequencesOf({ counts, examples, sample, estimatedSeconds }: Plan): string[] {
  const about = sample === null ? '' : 'about ';
  const method =
    sample === null
      ? []
      : [
          `These counts come from a random sample of ${sample}, which can miss a change to fewer than ${Math.ceil((3 * counts.assets) / sample)} assets.`,
        ];
  if (counts.affected === 0) return ['No existing asset changes.', ...method];
  const found = (Object.keys(CONSEQUENCES) as Consequence[]).filter((name) => counts[name] > 0);
  return [
    `Of ${counted(counts.assets, 'asset')}, ${about}${counts.affected} change:`,
    ...found.flatMap((name) => [
      `  ${about}${counts[name]} ${CONSEQUENCES[name]}`,
      ...examples
        .filter(({ change }) => change === name)
        .map(({ id, path: at, before, after }) => {
          const subject = name === 'moved' ? '' : `${at ?? id}: `;
          return `    ${subject}${before === null ? '' : `${inText(before)} → `}${inText(after)}`;
        }),
    ]),
    ...method,
    `That should take roughly ${ms(estimatedSeconds * 1000, { long: true })}.`,
  ];
}

function inText(value: Json): string {
  if (value === null || (Array.isArray(value) && value.length === 0)) return 'none';
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  return text.replace(/\$\{FILE_\w+\}/g, '(a secret in the file)');
}
