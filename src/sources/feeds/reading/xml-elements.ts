import type { Json, Metadata } from '../../../platform/metadata.ts';

/** An element of a record, as far as it has been read. */
export interface XmlElement {
  name: string;
  /** It is in Google's namespace, whose prefix `name` leaves out. */
  isGoogle: boolean;
  attributes: [name: string, value: string][];
  children: XmlElement[];
  /** All the text in it, its children's too. */
  text: string;
  hasOwnText: boolean;
}

export function newElement(
  name: string,
  attributes: Record<string, string>,
  isGoogle: boolean,
): XmlElement {
  const own = Object.entries(attributes).filter(([key]) => !/^(xmlns(:|$)|xsi:)/.test(key));
  return { name, isGoogle, attributes: own, children: [], text: '', hasOwnText: false };
}

/** Markup in a description that keeps words apart. */
const ON_ITS_OWN_LINE = /^(br|p|li|div|t[dh]|h[1-6])$/i;

export function addChild(parent: XmlElement, child: XmlElement): void {
  parent.children.push(child);
  const edge = ON_ITS_OWN_LINE.test(child.name) ? '\n' : '';
  parent.text += child.text === '' ? edge : edge + child.text + edge;
}

/**
 * Attributes and children are fields, and a repeated one is a list. An element with text is that text,
 * whatever markup it has, and its attributes stand beside it, as in `title.lang`.
 */
export function fieldsOf({ attributes, children, ...element }: XmlElement): Metadata {
  const fields = new Map<string, Json[]>();
  function add(name: string, value: Json): void {
    const values = fields.get(name);
    if (values) values.push(value);
    else fields.set(name, [value]);
  }
  for (const [name, value] of attributes) add(name, value);
  if (element.hasOwnText && children.length === 0) add(element.name, element.text.trim());
  for (const child of children) {
    if (child.hasOwnText) {
      add(child.name, child.text.trim());
      for (const [name, value] of child.attributes) add(`${child.name}.${name}`, value);
    } else if (child.attributes.length + child.children.length > 0)
      add(child.name, fieldsOf(child));
  }
  return Object.fromEntries(
    Array.from(fields, ([name, values]) => [
      name,
      values.length > 1 ? values : (values[0] ?? null),
    ]),
  );
}
