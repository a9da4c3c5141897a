export function narrowing(): string[] {
  return [
    `alter table snapshots add column narrowing text not null
      default '{"embargoUntil":null,"expiresAt":null,"blockedBy":null}'`,
  ];
}
