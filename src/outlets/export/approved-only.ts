interface StatusFilter {
  status?: unknown;
  inUse?: unknown;
  live?: unknown;
}

/** An export under such a filter holds each asset as it was approved, and nothing newer. */
export function asksForApproved({ status, inUse, live }: StatusFilter): boolean {
  return status === 'approved' || inUse === true || live === true;
}

/** As in the hub, an asset counts as approved while a later change to it waits or was rejected. */
export function exportFilter<Filter extends StatusFilter>(filter: Filter): Filter {
  return filter.status === 'approved' ? { ...filter, status: undefined, inUse: true } : filter;
}
