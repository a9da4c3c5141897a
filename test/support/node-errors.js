import { isNativeError } from 'node:util/types';

/**
 * Jest gives each test file an `Error` class of its own, so an error that Node.js itself makes, such
 * as that of a reset connection, is not `instanceof Error` there. Libraries that tell a failure from
 * a reply in that way would take it for a reply, and wait for ever. This makes them see what they
 * see outside of Jest.
 */
const isInstance = Function.prototype[Symbol.hasInstance];

Object.defineProperty(Error, Symbol.hasInstance, {
  value(thing) {
    return isInstance.call(this, thing) || (this === Error && isNativeError(thing));
  },
});
