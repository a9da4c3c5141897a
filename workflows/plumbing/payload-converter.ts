import { defaultPayloadConverter, type Payload, type PayloadConverter } from '@temporalio/common';

/**
 * The SDK decodes a signal before any handler sees it, and a payload that it cannot decode would
 * wedge the workflow for good. This reads such a payload as `undefined`, which handlers ignore.
 */
export const payloadConverter: PayloadConverter = {
  toPayload: (value) => defaultPayloadConverter.toPayload(value),
  fromPayload<Value>(payload: Payload): Value {
    try {
      return defaultPayloadConverter.fromPayload(payload);
    } catch {
      return undefined as Value;
    }
  },
};
