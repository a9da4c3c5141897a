import type { ResolveHook } from 'node:module';

/**
 * Lets a step import `millrace` and `sharp` from any folder. `millrace` is always the running one,
 * whose errors the worker recognises. A `sharp` that is installed beside the step comes first.
 */
export const resolve: ResolveHook = async (name, context, next) => {
  const fromMillrace = { ...context, parentURL: import.meta.url };
  try {
    return await next(name, name === 'millrace' ? fromMillrace : context);
  } catch (error) {
    const isMissing = (error as NodeJS.ErrnoException).code === 'ERR_MODULE_NOT_FOUND';
    if (name === 'sharp' && isMissing) return next(name, fromMillrace);
    throw error;
  }
};
