import { useQuery } from '@tanstack/react-query';
import pLimit from 'p-limit';
import { createContext, use, useCallback, useEffect, useState, type ReactNode } from 'react';
import { v4 as uuid } from 'uuid';
import { useRoute } from 'wouter';
import { IDS_A_REQUEST, isBusy, loadByIds, type Asset } from '../assets/asset.ts';
import { useRemembered } from '../session/remembered.ts';
import { sendFile, type Delivery } from './send-file.ts';

export interface Upload {
  key: string;
  name: string;
  bytes: number;
  /** Set once the file has been received. */
  assetId?: string;
  error?: string;
  /** The browser does not keep this, or anything below it, across a reload. */
  delivery?: Delivery;
  sent?: number;
  asset?: Asset;
  /** The asset as the delivery left it, before anyone's later changes. */
  received?: Asset;
  checkedAt?: number;
}

interface UploadQueue {
  uploads: Upload[];
  start: (deliveries: Delivery[]) => void;
  retry: (upload: Upload) => void;
  dismiss: (upload: Upload) => void;
}

/** Browsers open six connections to a host, and the rest of the page needs some. */
const sending = pLimit(3);
const MOST_REMEMBERED = 1000;

const INTERRUPTED = 'The page was closed or reloaded while this file was on its way.';

/** What is left of the list after a reload. A file that was still being sent has then failed. */
function asKept(uploads: Upload[]): Upload[] {
  const sent = uploads.filter(({ assetId }) => assetId);
  const unsent = uploads.filter(({ assetId }) => !assetId);
  const latest = new Set([sent, unsent].flatMap((some) => some.slice(0, MOST_REMEMBERED)));
  return uploads
    .filter((upload) => latest.has(upload))
    .map(({ key, name, bytes, assetId, error = INTERRUPTED }) => ({
      key,
      name,
      bytes,
      ...(assetId ? { assetId } : { error }),
    }));
}

function changed(upload: Upload, change: Partial<Upload>): Upload {
  const received = upload.received ?? (change.asset?.incoming ? undefined : change.asset);
  return { ...upload, ...change, received };
}

const UploadContext = createContext<UploadQueue | null>(null);

export function useUploads(): UploadQueue {
  return use(UploadContext)!;
}

/**
 * This provider wraps all the pages, so that uploads continue when the user goes to another page.
 */
export function Uploads({ children }: { children: ReactNode }): ReactNode {
  const [isShown] = useRoute('/upload');
  const [kept, keep] = useRemembered<Upload[]>('uploads', []);
  const [uploads, setUploads] = useState(kept);
  if (JSON.stringify(asKept(uploads)) !== JSON.stringify(kept)) keep(asKept(uploads));

  function update(key: string, change: Partial<Upload>): void {
    setUploads((all) =>
      all.map((upload) => (upload.key === key ? changed(upload, change) : upload)),
    );
  }

  function send({ key, delivery }: Upload): void {
    sending(() => sendFile({ ...delivery!, key }, (sent) => update(key, { sent }))).then(
      (asset) => update(key, { asset, assetId: asset.id }),
      (error: Error) => update(key, { error: error.message }),
    );
  }

  function start(deliveries: Delivery[]): void {
    const batchId = uuid();
    const added = deliveries.map((delivery) => ({
      key: uuid(),
      name: delivery.file.name,
      bytes: delivery.file.size,
      delivery: { ...delivery, batchId },
    }));
    const identityOf = ({ name, bytes }: Upload): string => `${bytes} ${name}`;
    const again = new Set(added.map(identityOf));
    const isReplaced = (upload: Upload): boolean =>
      Boolean(upload.error) && !upload.delivery && again.has(identityOf(upload));
    setUploads((all) => [...added, ...all.filter((upload) => !isReplaced(upload))]);
    added.forEach(send);
  }

  function retry(upload: Upload): void {
    update(upload.key, { error: undefined, sent: 0 });
    send(upload);
  }

  const dismiss = useCallback(
    ({ key }: Upload) => setUploads((all) => all.filter((upload) => upload.key !== key)),
    [],
  );

  /** Asks about all of them in one request, and drops those whose assets are gone. */
  async function check(some: Upload[]): Promise<null> {
    const keys = new Set(some.map(({ key }) => key));
    const assets = await loadByIds(some.flatMap(({ assetId }) => assetId ?? []));
    const checkedAt = Date.now();
    setUploads((all) =>
      all.flatMap((upload) => {
        if (!keys.has(upload.key)) return upload;
        const asset = assets.get(upload.assetId ?? '');
        return asset ? changed(upload, { asset, checkedAt }) : [];
      }),
    );
    return null;
  }

  // Poll the least recently checked first, so a few slow assets do not hide the others' progress.
  const received = uploads.filter(({ assetId }) => assetId);
  const busy = received.filter(({ asset }) => !asset || isBusy(asset));
  const byTurn = (some: Upload[]): Upload[] =>
    some.toSorted((one, other) => (one.checkedAt ?? 0) - (other.checkedAt ?? 0));
  useQuery({
    queryKey: ['uploads'],
    enabled: isShown && received.length > 0,
    refetchInterval: busy.length > 0 ? 700 : 2000,
    queryFn: () =>
      check([...new Set([...byTurn(busy), ...byTurn(received)])].slice(0, IDS_A_REQUEST)),
  });

  const isSending = uploads.some(({ assetId, error }) => !assetId && !error);
  useEffect(() => {
    if (!isSending) return;
    const askFirst = (event: Event): void => event.preventDefault();
    window.addEventListener('beforeunload', askFirst);
    return () => window.removeEventListener('beforeunload', askFirst);
  }, [isSending]);

  return <UploadContext value={{ uploads, start, retry, dismiss }}>{children}</UploadContext>;
}
