import type { ReactNode } from 'react';
import { Dialog } from '../ui/dialog.tsx';
import { Form } from '../ui/form.tsx';
import type { Delivery } from './send-file.ts';

interface Props {
  deliveries: Delivery[];
  onChoose: (deliveries: Delivery[]) => void;
  onClose: () => void;
}

export function VersionsDialog({ deliveries, onChoose, onClose }: Props): ReactNode {
  function choose(ticked: Record<string, string>): void {
    onChoose(
      deliveries.map((each, index) => (index in ticked ? each : { ...each, versionOf: undefined })),
    );
  }

  return (
    <Dialog title="Already in this campaign" onClose={onClose}>
      <Form onSubmit={choose}>
        <p className="muted">
          A ticked file becomes a new version, and the old one is kept. Untick it to make a separate
          asset.
        </p>
        {deliveries.map(
          ({ file, versionOf }, index) =>
            versionOf && (
              <label key={index} className="check">
                <input type="checkbox" name={String(index)} defaultChecked />
                New version of {file.name}
              </label>
            ),
        )}
        <div className="row end">
          <button className="button primary">Continue</button>
        </div>
      </Form>
    </Dialog>
  );
}
