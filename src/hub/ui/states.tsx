import { CircleAlert, Info, TriangleAlert, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';

const ICONS = { bad: CircleAlert, warn: TriangleAlert, info: Info };

export function Notice({
  tone,
  children,
}: {
  tone: keyof typeof ICONS;
  children: ReactNode;
}): ReactNode {
  const Icon = ICONS[tone];
  return (
    <div className={`notice ${tone}`} role={tone === 'bad' ? 'alert' : undefined}>
      <Icon aria-hidden />
      <div>{children}</div>
    </div>
  );
}

export function Problem({ error }: { error: Error | null }): ReactNode {
  return error && <Notice tone="bad">{error.message}</Notice>;
}

export function Empty({
  icon: Icon,
  title,
  children,
}: {
  icon: LucideIcon;
  title: string;
  children: ReactNode;
}): ReactNode {
  return (
    <div className="empty">
      <Icon aria-hidden />
      <h2>{title}</h2>
      {children}
    </div>
  );
}

interface LoadedProps<Data> {
  query: { data: Data | undefined; error: Error | null; refetch: () => Promise<unknown> };
  children: (data: Data) => ReactNode;
}

/** What was loaded stays on screen, under the error, if loading it again fails. */
export function Loaded<Data>({ query, children }: LoadedProps<Data>): ReactNode {
  const { data, error } = query;
  if (data === undefined && !error) {
    return <div className="skeleton" role="status" aria-label="Loading" />;
  }
  return (
    <>
      {error && (
        <Notice tone="bad">
          {error.message}{' '}
          <button className="link" onClick={() => void query.refetch()}>
            Try again
          </button>
        </Notice>
      )}
      {data !== undefined && children(data)}
    </>
  );
}
