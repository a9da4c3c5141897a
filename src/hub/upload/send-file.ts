import { LARGEST_WHOLE_FILE } from '../../client/send-in-parts.ts';
import type { Accepted } from '../../http/replies.ts';
import { ApiError, csrfHeaders, errorFrom, UNREACHABLE } from '../api/client.ts';
import { assetUrl, type Asset } from '../assets/asset.ts';
import { sendLargeFile } from './send-large-file.ts';

export interface Delivery {
  file: File;
  sidecar?: File;
  batchId?: string;
  metadata?: Record<string, string>;
  /** The asset that this is a new version of. */
  versionOf?: Asset;
  /**
   * The idempotency key. Every attempt uses the same one, so a lost reply creates no second asset.
   */
  key?: string;
}

/** `onProgress` is called with the fraction that has been sent, from 0 to 1. */
export async function sendFile(
  delivery: Delivery,
  onProgress: (fraction: number) => void = () => {},
): Promise<Asset> {
  const { file, sidecar, batchId, metadata, versionOf, key } = delivery;
  if (file.size > LARGEST_WHOLE_FILE) return sendLargeFile(delivery, onProgress);
  const form = new FormData();
  if (batchId) form.append('batchId', batchId);
  if (metadata) form.append('metadata', JSON.stringify(metadata));
  // Pass the name explicitly, or a file from a picked folder is sent under its relative path.
  form.append('file', file, file.name);
  if (sidecar) form.append('file', sidecar, sidecar.name);

  if (versionOf) return post<Asset>(`${assetUrl(versionOf)}/versions`, form, {}, onProgress);
  const headers: Record<string, string> = key ? { 'idempotency-key': key } : {};
  const { assets } = await post<Accepted>('/api/uploads', form, headers, onProgress);
  return assets[0]!;
}

/** With XMLHttpRequest, because fetch says nothing of an upload's progress. */
function post<Reply>(
  url: string,
  form: FormData,
  headers: Record<string, string>,
  onProgress: (fraction: number) => void,
): Promise<Reply> {
  return new Promise((resolve, reject) => {
    const xhr = new XMLHttpRequest();
    xhr.open('POST', url);
    xhr.responseType = 'json';
    for (const [name, value] of Object.entries({ ...csrfHeaders(), ...headers })) {
      xhr.setRequestHeader(name, value);
    }
    xhr.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    xhr.onerror = () => reject(new ApiError(0, UNREACHABLE));
    xhr.onload = () => {
      if (xhr.status < 300) resolve(xhr.response as Reply);
      else reject(errorFrom(xhr.status, xhr.response));
    };
    xhr.send(form);
  });
}
