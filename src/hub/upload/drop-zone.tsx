import { CloudUpload } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { FileButton } from '../ui/file-button.tsx';
import { useToast } from '../ui/toasts.tsx';
import { fromDrop, fromInput, type Picked } from './picked-files.ts';

const UNREADABLE = 'Some of what you dropped could not be read. Choose the files instead.';

export function DropZone({ onPick }: { onPick: (picked: Picked[]) => void }): ReactNode {
  const [isOver, setOver] = useState(false);
  const toast = useToast();
  return (
    <div
      className="drop-zone"
      data-over={isOver}
      onDragOver={(event) => {
        event.preventDefault();
        setOver(true);
      }}
      onDragLeave={() => setOver(false)}
      onDrop={(event) => {
        event.preventDefault();
        setOver(false);
        fromDrop(event.dataTransfer).then(onPick, () => toast({ text: UNREADABLE, isError: true }));
      }}
    >
      <CloudUpload aria-hidden />
      <h2>Drop files or folders here</h2>
      <p className="muted">
        Photos, video, PDFs and design files. XMP sidecars attach themselves, and a ZIP can be
        unpacked.
      </p>
      <div className="row">
        <FileButton multiple onPick={(files) => onPick(fromInput(files))}>
          Choose files
        </FileButton>
        <FileButton isFolder onPick={(files) => onPick(fromInput(files))}>
          Choose a folder
        </FileButton>
      </div>
    </div>
  );
}
