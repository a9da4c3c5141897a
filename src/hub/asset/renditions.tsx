import type { ReactNode } from 'react';
import { fileUrl, type Asset } from '../assets/asset.ts';
import { formatOfType } from '../assets/value-words.ts';
import { formatBytes, inWords } from '../ui/format.ts';
import { Section } from '../ui/page.tsx';
import { Table } from '../ui/table.tsx';
import { FocalPointButton } from './focal-point.tsx';

export function Renditions({ asset }: { asset: Asset }): ReactNode {
  return (
    <Section title="Renditions" actions={<FocalPointButton asset={asset} />}>
      <Table
        label="Renditions"
        rows={asset.renditions}
        keyOf={({ name }) => name}
        empty="This file has no renditions."
        columns={{
          Name: ({ name }) => inWords(name),
          Format: ({ type }) => formatOfType(type),
          Pixels: ({ width, height }) => width > 0 && `${width} × ${height}`,
          Size: ({ bytes }) => formatBytes(bytes),
          Actions: ({ name }) => (
            <a
              className="button compact"
              aria-label={`Download the ${name}`}
              href={`${fileUrl(asset, name)}&download=true`}
              download
            >
              Download
            </a>
          ),
        }}
      />
    </Section>
  );
}
