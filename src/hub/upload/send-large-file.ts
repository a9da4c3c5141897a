import { UploadInParts } from '../../client/send-in-parts.ts';
import { UnreachableError } from '../../platform/errors.ts';
import { csrfHeaders, errorFrom, UNREACHABLE } from '../api/client.ts';
import type { Asset } from '../assets/asset.ts';
import type { Delivery } from './send-file.ts';

/** Uploads that lost their connection, so that sending the same file again resumes them. */
const interrupted = new WeakMap<File, UploadInParts>();

export async function sendLargeFile(
  { file, sidecar, batchId, metadata, versionOf }: Delivery,
  onProgress: (fraction: number) => void,
): Promise<Asset> {
  const upload = interrupted.get(file) ?? uploadOf(file);
  interrupted.delete(file);
  let sent = 0;
  try {
    await upload.sendParts((bytes) => onProgress((sent += bytes) / file.size));
    const { assets } = await upload.complete({
      batchId,
      assetId: versionOf?.id,
      metadata: metadata && JSON.stringify(metadata),
      sidecar: await sidecar?.text(),
    });
    return assets[0]!;
  } catch (error) {
    if (error instanceof UnreachableError) interrupted.set(file, upload);
    throw error;
  }
}

function uploadOf(file: File): UploadInParts {
  return new UploadInParts(file, {
    // The hub connects to no other host.
    viaServer: true,
    post: async <Reply>(route: string, body: URLSearchParams) =>
      (
        await send(route, { method: 'POST', body, headers: csrfHeaders() })
      ).json() as Promise<Reply>,
    async put(url, start, end) {
      const { pathname, search } = new URL(url);
      await send(pathname + search, { method: 'PUT', body: file.slice(start, end) });
    },
  });
}

async function send(url: string, request: RequestInit): Promise<Response> {
  const response = await fetch(url, request).catch(() => undefined);
  if (!response || response.status >= 500 || [408, 429].includes(response.status))
    throw new UnreachableError(UNREACHABLE);
  if (!response.ok) throw errorFrom(response.status, await response.json().catch(() => null));
  return response;
}
