import type { ReactNode } from 'react';

interface Props {
  onPick: (files: FileList) => void;
  multiple?: boolean;
  isFolder?: boolean;
  disabled?: boolean;
  children: ReactNode;
}

export function FileButton({ onPick, isFolder, children, ...input }: Props): ReactNode {
  return (
    <label className="button">
      {children}
      <input
        {...input}
        {...(isFolder && { webkitdirectory: '' })}
        className="unseen"
        type="file"
        onChange={({ target }) => {
          if (target.files?.length) onPick(target.files);
          // Otherwise picking the same file again is no change.
          target.value = '';
        }}
      />
    </label>
  );
}
