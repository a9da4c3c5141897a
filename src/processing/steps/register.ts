import { register } from 'node:module';

// A step's process starts with this. So can its test or its service: `node --import millrace/register`.
register('./resolve-hook.js', import.meta.url);
