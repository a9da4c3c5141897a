import pLimit from 'p-limit';

export interface Outcome<Item, Reply> {
  done: Item[];
  replies: Reply[];
  /** One message for each asset that was refused, with its name. */
  problems: string[];
}

/** Sends a request for each asset, a few at a time. One refusal does not stop the others. */
export async function forEachAsset<Item extends { name: string }, Reply>(
  assets: Item[],
  send: (asset: Item) => Promise<Reply>,
): Promise<Outcome<Item, Reply>> {
  const outcome: Outcome<Item, Reply> = { done: [], replies: [], problems: [] };
  await pLimit(4).map(assets, (asset) =>
    send(asset).then(
      (reply) => {
        outcome.done.push(asset);
        outcome.replies.push(reply);
      },
      (error: Error) => outcome.problems.push(`${asset.name}: ${error.message}`),
    ),
  );
  return outcome;
}

/** Throws an error that says how many were changed, and why the first few of the others were not. */
export function requireAllDone<Reply>({
  done,
  replies,
  problems,
}: Outcome<unknown, Reply>): Reply[] {
  if (problems.length === 0) return replies;
  const count = `That worked for ${done.length} of ${done.length + problems.length}.`;
  throw new Error([count, ...problems.slice(0, 5)].join(' '));
}
