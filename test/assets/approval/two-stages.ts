import { beforeAll } from '@jest/globals';
import { tagged } from '../../processing/media/reading.ts';
import { picture } from '../../support/pictures.ts';

const GROUPS = {
  legal: ['Legal'],
  both: ['legal', 'brand'],
  brand1: ['brand'],
  brand2: ['brand'],
  other: [],
};
const stages = [
  { name: 'legal', group: 'legal' },
  { name: 'brand', group: 'brand', approvers: 2 },
];
export const address = (name) => `${name}@example.com`;
let width = 100;
export const photo = async (...tags) =>
  tagged(await picture({ width: width++ }), '-XMP:Label=x', ...tags);

/** Starts an installation where pictures of people need two stages, and gives ways to act as its team. */
export function withTwoStages(millrace, environment, config) {
  const tokens = { admin: millrace.token };

  beforeAll(async () => {
    const approval = [{ when: { term: 'People' }, stages }];
    await millrace.start({ config: { approval, ...config }, env: await environment() });
    for (const [name, groups] of Object.entries(GROUPS))
      tokens[name] = await millrace.addUser(address(name), { role: 'approver', groups });
    tokens.agency = await millrace.addUser('agency', { role: 'contributor' });
  });

  const as = (name, method, route, json) =>
    millrace.request(method, `/api${route}`, { token: tokens[name], json });
  const decide = (name, { id }, decision = 'approve', comment) =>
    as(name, 'POST', `/assets/${id}/decision`, { decision, comment });
  const edit = (name, { id }, set) => as(name, 'PATCH', `/assets/${id}/metadata`, { set });
  const queueOf = async (name) =>
    (await as(name, 'GET', '/assets?waitsForMe=true')).body.items.map(({ id }) => id);
  const trailOf = async ({ id }) => (await millrace.get(`/assets/${id}/audit`)).items;

  async function send(name, bytes, route) {
    const headers = { authorization: `Bearer ${tokens.agency}` };
    const { body } = await millrace.send({ [name]: await bytes }, {}, headers, route);
    return millrace.when(route ? body : body.assets[0], 'awaiting_approval');
  }
  const ofPeople = (name, ...tags) => send(name, photo('-XMP:Subject=People', ...tags));

  return { as, decide, edit, queueOf, trailOf, send, ofPeople };
}
