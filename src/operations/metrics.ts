import { collectDefaultMetrics, Counter, Gauge, Registry } from 'prom-client';
import type { StepTotals } from '../assets/steps/step-totals.ts';
import type { Queue } from './queue.ts';

const processMetrics = new Registry();
collectDefaultMetrics({ register: processMetrics });

/**
 * Renders Prometheus metrics. They come from the catalog, so every server reports the same values:
 * do not sum them across servers.
 */
export function metricsOf(
  queue: Queue,
  totals: StepTotals,
  undelivered: { subscription: string; count: number }[],
): Promise<string> {
  const registers = [new Registry()];
  const gauge = (name: string, help: string, ...labelNames: string[]): Gauge =>
    new Gauge({ name: `millrace_${name}`, help, labelNames, registers });
  const counter = (name: string, help: string): Counter =>
    new Counter({ name: `millrace_${name}_total`, help, labelNames: ['step'], registers });

  const assets = gauge('assets', 'Assets at a step', 'step', 'state');
  const oldest = gauge('oldest_seconds', 'Age of the oldest item at a step', 'step');
  const finished = counter('steps_finished', 'Steps that finished');
  const retries = counter('step_retries', 'Attempts after the first');
  const waited = counter('step_wait_seconds', 'Time before steps began');
  const worked = counter('step_processing_seconds', 'Time that steps took');
  for (const step of queue.steps) {
    const { name } = step;
    for (const state of ['queued', 'active', 'waiting', 'retrying', 'failed'] as const)
      assets.labels(name, state).set(step[state]);
    oldest.labels(name).set(step.oldest ? (Date.now() - Date.parse(step.oldest)) / 1000 : 0);
    finished.labels(name).inc(step.finished);
    // Those of steps that have not ended are left out, since a counter must never go down.
    retries.labels(name).inc(totals(name).retries);
    waited.labels(name).inc(totals(name).waitMs / 1000);
    worked.labels(name).inc(totals(name).workMs / 1000);
  }

  const publications = gauge(
    'publications',
    'Assets that a target is behind on',
    'target',
    'state',
  );
  for (const { name, ...counts } of queue.targets) {
    for (const [state, count] of Object.entries(counts))
      publications.labels(name, state).set(count);
  }
  const events = gauge(
    'undelivered_events',
    'Events that a subscriber has yet to take',
    'subscription',
  );
  for (const { subscription, count } of undelivered) events.labels(subscription).set(count);
  gauge('paused', 'Whether processing is paused').set(queue.paused ? 1 : 0);
  return Registry.merge([...registers, processMetrics]).metrics();
}
