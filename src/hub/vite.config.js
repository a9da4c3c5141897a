import path from 'node:path';
import { defineConfig } from 'vite';

export default defineConfig({
  base: '/',
  logLevel: 'warn',
  build: {
    outDir: '../../dist/hub',
    emptyOutDir: true,
    assetsDir: 'static',
    // The content security policy allows no fonts in data: URLs.
    assetsInlineLimit: 0,
    license: { fileName: 'static/licenses.md' },
    rollupOptions: {
      input: ['index.html', 'styles/share.css'].map((file) => path.join(import.meta.dirname, file)),
      output: {
        // The server writes a share's page itself, and has to know this name.
        assetFileNames: ({ names }) =>
          names.includes('share.css') ? 'share.css' : 'static/[name]-[hash][extname]',
      },
      // Libraries mark themselves "use client", which means nothing outside a server renderer.
      onwarn: (warning, warn) => warning.code === 'MODULE_LEVEL_DIRECTIVE' || warn(warning),
    },
  },
});
