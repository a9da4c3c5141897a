import { textsOf, type Metadata } from '../../../platform/metadata.ts';
import { fieldsOf, type XmlElement } from './xml-elements.ts';

// Google Merchant Center's feeds, which are RSS or Atom with elements of Google's own.

export const GOOGLE_NAMESPACE = '//base.google.com/ns/1.0';

export const MERCHANT_URLS = ['image_link', 'additional_image_link'];

/** Where the products are, by the root element. The last is RSS 1.0's. */
export const MERCHANT_RECORDS = new Map([
  ['rss', 'rss.channel.item'],
  ['feed', 'feed.entry'],
  ['RDF', 'rdf.item'],
]);

/** Shops fill these with the time of the export, which would make each product a change each day. */
const TIMES_OF_EXPORT = new Set(['updated', 'modified', 'pubDate']);

export function productOf(item: XmlElement): Metadata {
  // Atom has an `id` and a `title` of its own, and Google's are the product's.
  const googles = new Set(item.children.filter((it) => it.isGoogle).map(({ name }) => name));
  const children = item.children.filter(
    ({ name, isGoogle }) => isGoogle || !(googles.has(name) || TIMES_OF_EXPORT.has(name)),
  );
  const { image_link = null, additional_image_link, ...others } = fieldsOf({ ...item, children });
  // The main picture comes first, and the others are a list even if there is one, so none passes for it.
  return { image_link, additional_image_link: textsOf(additional_image_link), ...others };
}
