import { propertiesOf } from '../aem/properties.ts';
import type { AssetView } from '../assets/asset-schema.ts';
import type { Json } from '../metadata/metadata.ts';

/** An asset's values by lower-case property: one column serves a name in every letter case. */
export function valuesOf(asset: AssetView): Map<string, Json> {
  return new Map([...propertiesOf(asset)].map(([name, value]) => [name.toLowerCase(), value]));
}
