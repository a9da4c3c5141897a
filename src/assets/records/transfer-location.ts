// A file that arrives in parts has a made-up URL, from which the `fetch` step joins them.

export const TRANSFER_SCHEME = 'transfer:';

export function locationOf({ id }: { id: string }): string {
  return TRANSFER_SCHEME + id;
}

export function isTransfer(location: string | null): boolean {
  return location?.startsWith(TRANSFER_SCHEME) ?? false;
}
