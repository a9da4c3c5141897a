import { useLayoutEffect } from 'react';

/** Single keys, such as `a` or `shift+a`, which do nothing while a person types, holds the key down or has a dialog open. */
export function useShortcuts(shortcuts: Record<string, () => void>): void {
  // A key must act on what is on the screen, so the listener changes before that is painted.
  useLayoutEffect(() => {
    function onKey(event: KeyboardEvent): void {
      const key = event.key.toLowerCase();
      const run = (event.shiftKey ? shortcuts[`shift+${key}`] : undefined) ?? shortcuts[key];
      if (!run || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
      const isTyping = (event.target as Element).closest('input, textarea, select');
      if (isTyping || document.querySelector('dialog[open]')) return;
      event.preventDefault();
      run();
    }
    document.addEventListener('keydown', onKey);
    return () => document.removeEventListener('keydown', onKey);
  }, [shortcuts]);
}
