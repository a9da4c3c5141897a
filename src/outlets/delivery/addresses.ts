import { createHmac } from 'node:crypto';

const SIGNATURE = /[?&]signature=([\w-]+)$/;

export function mediaAddress(idOrPath: string): string {
  return `/media/${idOrPath.replace(/^\//, '').split('/').map(encodeURIComponent).join('/')}`;
}

/** Appends the signature of an address that begins at `/media` or `/galleries`, if there is a secret. */
export function signed(address: string, secret: string | undefined): string {
  if (secret === undefined) return address;
  const signature = createHmac('sha256', secret).update(address).digest('base64url');
  return `${address}${address.includes('?') ? '&' : '?'}signature=${signature}`;
}

export function unsigned(address: string): string {
  return address.replace(SIGNATURE, '');
}
