import { foldCase } from '../../processing/rules/fold-case.ts';

export function isSidecarName(name: string): boolean {
  return /.\.xmp$/i.test(name);
}

export function ownerOfSidecar(name: string): string {
  return foldCase(name).slice(0, -'.xmp'.length);
}

/** The owners by which a file's sidecar may be named, the more exact one first. */
export function namesAsOwner(name: string): [whole: string, withoutExtension: string] {
  const folded = foldCase(name);
  return [folded, folded.replace(/\.[^./\\]+$/, '')];
}

/**
 * Pairs each file with its XMP sidecar: `a.jpg.xmp`, or else `a.xmp`, which a RAW and its JPEG
 * share. Files with the same name are paired with their sidecars in order. A sidecar that matches
 * no file stays in the list as a file, so it is not lost.
 */
export function pairSidecars<File>(
  files: File[],
  nameOf: (file: File) => string,
): { file: File; sidecar?: File }[] {
  const sidecars = new Map<string, File[]>();
  for (const file of files.filter((each) => isSidecarName(nameOf(each)))) {
    const owner = ownerOfSidecar(nameOf(file));
    sidecars.set(owner, [...(sidecars.get(owner) ?? []), file]);
  }

  const seen = new Map<string, number>();
  const pairs = files.map((file) => {
    const owners = namesAsOwner(nameOf(file));
    const [name] = owners;
    if (isSidecarName(name)) return { file };
    const place = seen.get(name) ?? 0;
    seen.set(name, place + 1);
    return { file, sidecar: owners.map((owner) => sidecars.get(owner)?.[place]).find(Boolean) };
  });
  const attached = new Set(pairs.map(({ sidecar }) => sidecar));
  return pairs.filter(({ file }) => !attached.has(file));
}
