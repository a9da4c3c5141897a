import type { ReactNode } from 'react';
import { fileUrl, type Asset } from '../assets/asset.ts';
import { formatBytes, inWords } from '../ui/format.ts';
import { Section } from '../ui/page.tsx';
import { Table } from '../ui/table.tsx';

export function Renditions({ asset }: { asset: Asset }): ReactNode {
  const stem = asset.name.replace(/\.[^.]*$/, '');
  const formatOf = (type: string): string => type.replace('image/', '');
  return (
    <Section title="Renditions">
      <Table
        label="Renditions"
        rows={asset.renditions}
        keyOf={({ name }) => name}
        empty="This file has no renditions."
        columns={{
          Name: ({ name }) => inWords(name),
          Format: ({ type }) => formatOf(type).toUpperCase(),
          Pixels: ({ width, height }) => `${width} × ${height}`,
          Size: ({ bytes }) => formatBytes(bytes),
          Actions: ({ name, type }) => (
            <a
              className="button compact"
              aria-label={`Download the ${name}`}
              href={fileUrl(asset, name)}
              download={`${stem}-${name}.${formatOf(type)}`}
            >
              Download
            </a>
          ),
        }}
      />
    </Section>
  );
}
