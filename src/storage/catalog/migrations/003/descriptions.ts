export function descriptions(): string[] {
  return [`alter table versions add column described text`];
}
