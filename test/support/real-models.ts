import path from 'node:path';
import { describe } from '@jest/globals';

const MODELS = process.env.MILLRACE_TEST_MODELS;
export const SAMPLES = process.env.MILLRACE_SAMPLES;

export const describeWithRealModels = MODELS && SAMPLES ? describe : describe.skip;

/** Where Millrace itself downloads the default model to, once for all tests. */
export const MODEL_CACHE = MODELS && path.join(MODELS, 'cache');
