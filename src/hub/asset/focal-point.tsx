import { Crosshair } from 'lucide-react';
import { useState, type MouseEvent, type ReactNode } from 'react';
import type { FocalPoint } from '../../processing/media/focal-point.ts';
import { fileUrl, type Asset } from '../assets/asset.ts';
import { EditWarning } from '../assets/edit-warning.tsx';
import { useEdit } from '../assets/edits.ts';
import { textOf } from '../assets/field-text.ts';
import { renditionFor } from '../assets/picture.tsx';
import { DialogButton } from '../ui/dialog-button.tsx';
import { Form, Submit } from '../ui/form.tsx';

export function FocalPointButton({ asset }: { asset: Asset }): ReactNode {
  const preview = renditionFor(asset, 'preview');
  if (!preview || !asset.actions.includes('edit')) return null;
  const label = (
    <>
      <Crosshair aria-hidden /> Focal point
    </>
  );
  return (
    <DialogButton className="quiet compact" label={label} title="Set the focal point">
      {(close) => <Chooser asset={asset} url={fileUrl(asset, preview)} onSaved={close} />}
    </DialogButton>
  );
}

function Chooser({
  asset,
  url,
  onSaved,
}: {
  asset: Asset;
  url: string;
  onSaved: () => void;
}): ReactNode {
  const [, across = 0.5, down = 0.5] =
    /^([\d.]+), ?([\d.]+)$/.exec(textOf(asset.metadata.focalPoint)) ?? [];
  const [{ x, y }, setPoint] = useState<FocalPoint>({ x: Number(across), y: Number(down) });
  const save = useEdit(asset, onSaved);

  function choose({ nativeEvent, currentTarget }: MouseEvent<HTMLImageElement>): void {
    setPoint({
      x: nativeEvent.offsetX / currentTarget.width,
      y: nativeEvent.offsetY / currentTarget.height,
    });
  }

  return (
    <Form onSubmit={() => save.mutate({ set: { focalPoint: `${x.toFixed(2)}, ${y.toFixed(2)}` } })}>
      <p className="muted">Click what must stay in view when the picture is cropped.</p>
      <div className="focal-point">
        <img src={url} alt="The whole picture" onClick={choose} />
        <span style={{ left: `${x * 100}%`, top: `${y * 100}%` }} />
      </div>
      <EditWarning asset={asset} />
      <Submit change={save} label="Save" />
    </Form>
  );
}
