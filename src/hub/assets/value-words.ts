import { formatTime } from '../ui/format.ts';
import { textOf } from './field-text.ts';

const TIME = /^(\d{4}-\d\d-\d\dT\d\d:\d\d)(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?$/;

const rounded = (value: number, digits: number): number => Number(value.toFixed(digits));

const NUMBERS = new Map<string, (value: number) => string>([
  [
    'exposureTime',
    (time) => (time > 0 && time < 0.3 ? `1/${Math.round(1 / time)} s` : `${rounded(time, 1)} s`),
  ],
  ['fNumber', (aperture) => `f/${rounded(aperture, 1)}`],
  ['focalLength', (length) => `${rounded(length, 1)} mm`],
]);

/** A field's value as people write it. The dialog that edits it shows it exactly. */
export function valueInWords(field: string, value: unknown): string {
  if (Array.isArray(value)) return value.map((item) => valueInWords(field, item)).join(', ');
  if (typeof value === 'boolean') return value ? 'Yes' : 'No';
  if (typeof value === 'number')
    return (
      NUMBERS.get(field)?.(value) ?? String(Math.abs(value) < 1e-3 ? value : rounded(value, 6))
    );
  const text = textOf(value);
  const [time, onTheClock = ''] = TIME.exec(text) ?? [];
  if (!time || Number.isNaN(Date.parse(time))) return text;
  // A photo was taken at the time on the camera's clock, wherever it is looked at.
  return formatTime(field === 'takenAt' ? onTheClock : time);
}

const FORMATS: [RegExp, string][] = [
  [/^plain$/, 'Plain text'],
  [/^octet-stream$/, 'Other'],
  [/wordprocessingml|^msword$/, 'Word'],
  [/spreadsheetml|ms-excel/, 'Excel'],
  [/presentationml|ms-powerpoint/, 'PowerPoint'],
  [/opendocument/, 'OpenDocument'],
  [/photoshop/, 'Photoshop'],
  [/illustrator/, 'Illustrator'],
  [/indesign/, 'InDesign'],
  [/^postscript$/, 'PostScript'],
  [/^markdown$/, 'Markdown'],
  [/^quicktime$/, 'MOV'],
  [/msvideo|^vnd\.avi$/, 'AVI'],
  [/matroska/, 'MKV'],
];

/** The usual name of a media type's format, such as JPEG for `image/jpeg`. */
export function formatOfType(type: string): string {
  const subtype = type.replace(/^.*\//, '');
  const named = FORMATS.find(([pattern]) => pattern.test(subtype))?.[1];
  return named ?? subtype.replace(/^(x-|vnd\.)|\+xml$/g, '').toUpperCase();
}
