import { readdirSync, readFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import path from 'node:path';

// Serves a folder: resized by ipx as it is shipped, or from memory with no work at all.

const [kind, folder = '', port] = process.argv.slice(2);

async function ipx(): Promise<RequestListener> {
  const { createIPX, createIPXNodeServer, ipxFSStorage } = await import('ipx');
  return createIPXNodeServer(createIPX({ storage: ipxFSStorage({ dir: folder }) }));
}

function bare(): RequestListener {
  const files = new Map(
    readdirSync(folder).map((name) => [`/${name}`, readFileSync(path.join(folder, name))]),
  );
  return ({ url = '' }, response) =>
    response.setHeader('content-type', 'image/webp').end(files.get(url));
}

createServer(kind === 'ipx' ? await ipx() : bare()).listen(Number(port), '127.0.0.1', () =>
  process.send?.('listening'),
);
