import { textsOf, type Metadata } from '../../../platform/metadata.ts';

const NAMESPACES =
  'xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/"';

/**
 * What `rightsIn` gives, as XMP that an encoder can embed. Having ExifTool add it afterwards takes
 * longer than resizing the picture.
 */
export function rightsPacket({ copyright, creator, credit }: Metadata): string {
  const [rights, credits] = [copyright, credit].map((it) => escaped(textsOf(it).join(', ')));
  const creators = textsOf(creator).map((name) => `<rdf:li>${escaped(name)}</rdf:li>`);
  return [
    '<x:xmpmeta xmlns:x="adobe:ns:meta/">',
    '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">',
    `<rdf:Description rdf:about="" ${NAMESPACES}>`,
    rights &&
      `<dc:rights><rdf:Alt><rdf:li xml:lang="x-default">${rights}</rdf:li></rdf:Alt></dc:rights>`,
    creators[0] && `<dc:creator><rdf:Seq>${creators.join('')}</rdf:Seq></dc:creator>`,
    credits && `<photoshop:Credit>${credits}</photoshop:Credit>`,
    '</rdf:Description></rdf:RDF></x:xmpmeta>',
  ].join('');
}

function escaped(text: string): string {
  return text
    .replace(/(?![\t\n])\p{Cc}|\p{Cs}/gu, '')
    .replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
}
