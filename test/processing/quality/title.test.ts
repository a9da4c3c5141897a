import { expect, test } from '@jest/globals';
import { phraseForTitle, titleMatch } from '../../../src/processing/quality/title.ts';

test.each([
  ...['', '  ', '7310865004703', 'SKU-1234', 'AB12 XL', 'BLK-204_front', 'DSC_0042', 'Untitled'],
  ...['red shoe.JPG', 'https://example.com/a', '3f2b8c1e-face-4c5d-9e8f-0a1b2c3d4e5f', 'Item 12'],
])('"%s" says nothing to any model', (title) => {
  expect([phraseForTitle(title, false), phraseForTitle(title, true)]).toEqual([null, null]);
});

test.each([
  ...['Banana', 'Anjou', 'Nutella', 'Nescafé', 'Nike Air Max 90', 'Adidas Ultraboost 22', 'TV'],
  ...['Fjällräven Kånken backpack', 'IKEA POÄNG armchair', 'Sony WH-1000XM5', 'red-shoe-01'],
  ...['Photo frame', 'LEATHER BOOTS', 'Green tea 緑茶'],
])('"%s" is put to an English model', (title) => {
  expect(phraseForTitle(title, false)).toBe(`a photo of ${title.toLowerCase()}.`);
});

test.each([
  ...['红色连衣裙', '500ml牛奶', 'Яблоко', 'قميص', 'Kühlschrank', 'Damen Winterjacke mit Kapuze'],
  ...['Chaussures de course pour homme', 'Punainen omena', 'Zapatillas de deporte para mujer'],
])('"%s" is put only to a multilingual model', (title) => {
  expect(phraseForTitle(title, false)).toBeNull();
  expect(phraseForTitle(title, true)).toBe(`a photo of ${title.toLowerCase()}.`);
});

test('a title must stand out from what unrelated words score for that picture', () => {
  const at = (similarity) => Float32Array.of(similarity, Math.sqrt(1 - similarity ** 2));
  const match = (title, usual) =>
    titleMatch(at(1), at(title), [at(usual), at(usual), at(0.9)], { scale: 100, spread: 2 });
  expect(match(0.12, 0)).toBeGreaterThan(0.5);
  expect(match(0.12, 0.1)).toBeLessThan(0.5);
  expect(String(match(0.08, 0))).toMatch(/^0\.\d{1,3}$/);
});
