import ms from 'ms';
import type { StepContext } from '../../src/assets/runs/attempt.ts';
import { findRendition } from '../../src/assets/records/records.ts';
import type { CustomStep } from '../../src/assets/steps/custom-steps.ts';
import { acceptCall, findCall, openCall } from '../../src/assets/steps/step-calls.ts';
import { PermanentError } from '../../src/platform/errors.ts';
import { publicUrl } from '../../src/platform/settings.ts';
import { callService } from '../../src/processing/steps/call-service.ts';
import type { StepAsset } from '../../src/processing/steps/define-step.ts';
import { readServiceReply, type Reply } from '../../src/processing/steps/reply.ts';
import type { RunStatus, Waiting } from '../../workflows/contract.ts';
import type { WorkerServices } from '../plumbing/worker-services.ts';

export interface Assignment {
  name: string;
  step: CustomStep;
  asset: StepAsset;
}

/** Calls the step's service, unless it is already at work on this version or has called back. */
export async function askService(
  { catalog, settings }: WorkerServices,
  { record: { version }, signal, attempt }: StepContext,
  { name, step, asset }: Assignment,
): Promise<Reply | RunStatus | Waiting> {
  let call = await findCall(catalog.db, version, name);
  if (!call || (call.reply === null && !call.isAccepted)) {
    const tokens = await attempt.write((tx) => openCall(tx, version, name, step));
    if (typeof tokens === 'string') return tokens;
    const files = `${publicUrl(settings)}/steps/files/${tokens.files}`;
    const hasPreview = (await findRendition(catalog.db, version, 'preview')) !== undefined;
    const reply = await callService(
      { url: step.url ?? '', secret: step.secret ?? '', timeout: step.timeout },
      {
        step: name,
        asset,
        files: { original: `${files}/original`, preview: hasPreview ? `${files}/preview` : null },
        callbackUrl: `${publicUrl(settings)}/steps/callbacks/${tokens.callback}`,
      },
      signal,
    );
    if (reply) return reply;
    await attempt.write((tx) => acceptCall(tx, version, name));
    call = await findCall(catalog.db, version, name);
  }

  if (typeof call?.reply === 'string') return readServiceReply(call.reply);
  // The call has gone only if the run has ended, which `wait` then reports.
  const waitMs = call ? Date.parse(call.deadline) - Date.now() : 1;
  if (waitMs > 0) return attempt.wait(waitMs);
  throw new PermanentError(
    `The service did not call back within the step's \`deadline\` of ${ms(step.deadline)}.`,
  );
}
