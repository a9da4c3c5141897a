import { randomUUID } from 'node:crypto';
import fastify from 'fastify';
import { serializerCompiler, validatorCompiler } from 'fastify-type-provider-zod';
import { ADMIN } from '../../../src/assets/access/caller.ts';
import { PictureSearch } from '../../../src/assets/search/pictures/picture-search.ts';
import { sendProblem } from '../../../src/http/problems.ts';
import { assetActionRoutes } from '../../../src/http/routes/asset-actions.ts';
import { assetRoutes } from '../../../src/http/routes/assets.ts';
import { metadataCsvRoutes } from '../../../src/http/routes/metadata-csv.ts';
import { exportMetadata } from '../../../src/sources/metadata-csv/export-metadata.ts';
import { happen } from '../../support/life-cycle.ts';
import { receiveText } from '../../support/services.ts';

/** The real routes on a real catalog, with no Temporal. */
export async function serve(services) {
  const app = fastify().setValidatorCompiler(validatorCompiler);
  app.setSerializerCompiler(serializerCompiler).setErrorHandler(sendProblem);
  app.decorateRequest('caller', { getter: () => ADMIN });
  const context = { ...services, pictures: new PictureSearch(services) };
  for (const routes of [assetRoutes, assetActionRoutes, metadataCsvRoutes]) {
    await app.register(async (scope) => routes(scope, context), { prefix: '/api' });
  }
  return { url: await app.listen({ host: '127.0.0.1', port: 0 }), close: () => app.close() };
}

/** Takes in an asset, and files it as the move step does. */
export async function file(services, folder, name, supplied = {}, terms = []) {
  const { assetId } = await receiveText(services, randomUUID(), { name, metadata: supplied });
  await services.catalog.db
    .updateTable('versions')
    .set({ terms })
    .where('assetId', '=', assetId)
    .execute();
  await happen(services, assetId, { type: 'reservePath', folder });
  return assetId;
}

export async function all(items) {
  const list = [];
  for await (const item of items) list.push(item);
  return list;
}

export async function exported(assets, fields) {
  let text;
  const write = async (lines) => void (text = (await all(lines)).join(''));
  await exportMetadata(assets, { fields, write });
  return Buffer.from(text);
}
