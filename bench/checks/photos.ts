import { readdir, readFile } from 'node:fs/promises';
import path from 'node:path';

export interface Photo {
  file: string;
  /** Unique among the samples, wherever they are. */
  name: string;
  isProduct: boolean;
  title: string;
  /** Photos that share one of these might fairly have each other's title. */
  subjects: string[];
}

/** The benchmark shares no photo, and no product, with the part that measures are fitted on. */
export async function photosFor(part: 'fitting' | 'judging', samples: string): Promise<Photo[]> {
  const everyOther = <Item>(items: Item[]): Item[] =>
    items.filter((_, index) => index % 2 === (part === 'fitting' ? 0 : 1));
  const namesIn = async (folder: string): Promise<string[]> =>
    (await readdir(path.join(samples, folder), { recursive: true }))
      .filter((name) => /\.jpe?g$/i.test(name))
      .sort()
      .map((name) => path.join(folder, name));

  const groceries = await namesIn(part === 'fitting' ? 'products/examples' : 'products/trials');
  const products = everyOther([...new Set(groceries.map((name) => path.dirname(name)))]);
  const labels = (await readFile(path.join(samples, 'labelled/labels.tsv'), 'utf8')).split('\n');

  function grocery(name: string): Omit<Photo, 'file'> {
    const [kind = '', product = ''] = path.dirname(name).split(path.sep).slice(-2);
    const title = product.toLowerCase().includes(kind.toLowerCase().replace(/.*-/, ''))
      ? product
      : `${product} ${kind}`;
    return { name, isProduct: true, title: title.replaceAll('-', ' '), subjects: [kind] };
  }

  function labelled(name: string): Omit<Photo, 'file'> {
    const objects = labels.find((line) => line.startsWith(path.basename(name)))!.split('\t')[1]!;
    const subjects = objects.split(',');
    return { name, isProduct: false, title: subjects.join(', '), subjects };
  }

  function untitled(name: string): Omit<Photo, 'file'> {
    return { name, isProduct: false, title: 'IMG_0042.jpg', subjects: [] };
  }

  return [
    ...groceries.filter((name) => products.includes(path.dirname(name))).map(grocery),
    ...everyOther(await namesIn('labelled')).map(labelled),
    ...everyOther(await namesIn('camera')).map(untitled),
  ].map((photo) => ({ ...photo, file: path.join(samples, photo.name) }));
}
