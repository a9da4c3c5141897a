import { X } from 'lucide-react';
import { createContext, use, useCallback, useEffect, useState, type ReactNode } from 'react';
import { onUnseenFailure } from '../api/queries.ts';

interface Toast {
  text: string;
  isError?: boolean;
}

const ToastContext = createContext<(toast: Toast) => void>(() => {});

export function useToast(): (toast: Toast) => void {
  return use(ToastContext);
}

/** A success message disappears by itself. An error stays until it is dismissed, whatever follows it. */
export function Toasts({ children }: { children: ReactNode }): ReactNode {
  const [success, setSuccess] = useState<Toast>();
  const [errors, setErrors] = useState<string[]>([]);
  const show = useCallback((toast: Toast) => {
    if (!toast.isError) return setSuccess(toast);
    setErrors((all) =>
      all.some((text) => text.includes(toast.text)) ? all : [...all, toast.text],
    );
  }, []);
  useEffect(
    () =>
      onUnseenFailure(({ message }) =>
        show({ text: `A change of yours failed. ${message}`, isError: true }),
      ),
    [show],
  );
  useEffect(() => {
    if (!success) return;
    const timer = setTimeout(() => setSuccess(undefined), 4000);
    return () => clearTimeout(timer);
  }, [success]);

  return (
    <ToastContext value={show}>
      {children}
      <div className="toasts" role="status">
        {errors.map((text) => (
          <Message
            key={text}
            text={text}
            isError
            onDismiss={() => setErrors(errors.filter((other) => other !== text))}
          />
        ))}
        {success && <Message {...success} onDismiss={() => setSuccess(undefined)} />}
      </div>
    </ToastContext>
  );
}

function Message({ text, isError, onDismiss }: Toast & { onDismiss: () => void }): ReactNode {
  return (
    <div className={isError ? 'toast failed' : 'toast'}>
      {text}
      <button aria-label="Dismiss" onClick={onDismiss}>
        <X aria-hidden />
      </button>
    </div>
  );
}
