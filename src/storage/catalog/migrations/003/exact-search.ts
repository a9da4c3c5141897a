/** Only the approximate picture index used these. */
export function exactSearch(): string[] {
  return [
    `drop index embeddings_by_key`,
    `drop index embeddings_by_model`,
    `alter table embeddings drop column key`,
  ];
}
