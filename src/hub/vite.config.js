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
      // Libraries mark themselves "use client", which means nothing outside a server renderer.
      onwarn: (warning, warn) => warning.code === 'MODULE_LEVEL_DIRECTIVE' || warn(warning),
    },
  },
});
