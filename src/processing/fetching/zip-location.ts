/** A file inside a ZIP that is a feed's source. */
export interface ZipMemberPlace {
  /** Where the ZIP is, with no secret in it. */
  archive: string;
  /** Differs between two deliveries at the same place. */
  edition: string;
  path: string;
  /** The file's size and checksum when the ZIP was listed. */
  mark: string;
  /** Of the ZIP's names. */
  encoding?: string;
}

export function isInZip(location: string): boolean {
  return location.startsWith('zip:');
}

export function zipLocation({ edition, path, archive, mark, encoding }: ZipMemberPlace): string {
  const query = new URLSearchParams({ archive, mark, ...(encoding && { encoding }) });
  return `zip://${edition}/${path.split('/').map(encodeURIComponent).join('/')}?${String(query)}`;
}

export function zipMemberAt(location: string): ZipMemberPlace {
  const { host, pathname, searchParams } = new URL(location);
  return {
    archive: searchParams.get('archive') ?? '',
    edition: host,
    path: decodeURIComponent(pathname.slice(1)),
    mark: searchParams.get('mark') ?? '',
    encoding: searchParams.get('encoding') ?? undefined,
  };
}
