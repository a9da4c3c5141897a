import { useEffect, useId, useRef, type ReactNode } from 'react';

// The browser restores the scroll position itself when the user goes back.
let hasGoneBack = false;
window.addEventListener('popstate', () => (hasGoneBack = true));
window.addEventListener('pushState', () => (hasGoneBack = false));

interface Props {
  title: string;
  lead?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({
  title,
  lead,
  actions,
  isWide,
  tabs,
  children,
}: Props & { isWide?: boolean; tabs?: ReactNode }): ReactNode {
  const main = useRef<HTMLElement>(null);
  useEffect(() => {
    document.title = `${title} · Millrace`;
  }, [title]);
  // As after a real page load, the keyboard and screen readers start at the top.
  useEffect(() => {
    main.current?.focus({ preventScroll: true });
    if (!hasGoneBack) window.scrollTo(0, 0);
  }, []);

  return (
    <main id="main" ref={main} tabIndex={-1} className={isWide ? 'page wide' : 'page'}>
      <div className="row spread">
        <div>
          <h1>{title}</h1>
          {lead && <p className="lead">{lead}</p>}
        </div>
        {tabs}
        {actions && <div className="row">{actions}</div>}
      </div>
      {children}
    </main>
  );
}

export function Section({ title, lead, actions, children }: Props): ReactNode {
  const id = useId();
  return (
    <section className="section" aria-labelledby={id}>
      <div className="row spread">
        <div>
          <h2 id={id}>{title}</h2>
          {lead && <p className="muted small">{lead}</p>}
        </div>
        {actions && <div className="row">{actions}</div>}
      </div>
      {children}
    </section>
  );
}
