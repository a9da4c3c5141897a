import { useMutation } from '@tanstack/react-query';
import { PackageOpen, X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { isZipName } from '../../assets/intake/zip-rules.ts';
import type { Namesakes } from '../../assets/views/namesakes.ts';
import { request } from '../api/client.ts';
import { useSession, type Session } from '../session/session.ts';
import { Field, Form } from '../ui/form.tsx';
import { countOf, formatBytes } from '../ui/format.ts';
import { Page } from '../ui/page.tsx';
import { Problem } from '../ui/states.tsx';
import { DropZone } from './drop-zone.tsx';
import { merge, withSidecars, type Picked } from './picked-files.ts';
import type { Delivery } from './send-file.ts';
import { UploadList } from './upload-list.tsx';
import { useUploads } from './uploads.tsx';
import { VersionsDialog } from './versions-dialog.tsx';

const NAMES_A_REQUEST = 200;

interface Plan {
  deliveries: Delivery[];
  namesakes: Namesakes[];
}

/** Builds the deliveries, and finds the assets that already have their names in their folder. */
async function plan(picked: Picked[], values: Record<string, string>): Promise<Plan> {
  const filled = Object.entries(values).filter(([, value]) => value.trim());
  const metadata = Object.fromEntries(filled.map(([name, value]) => [name, value.trim()]));
  const deliveries = withSidecars(picked).map((pair) => ({ ...pair, metadata }));
  const namesakes: Namesakes[] = [];
  for (let start = 0; start < deliveries.length; start += NAMES_A_REQUEST) {
    const names = deliveries.slice(start, start + NAMES_A_REQUEST).map(({ file }) => file.name);
    const { items } = await request('POST', '/api/uploads/existing', {
      names,
      metadata,
    });
    namesakes.push(...items);
  }
  return { deliveries, namesakes };
}

export function UploadPage(): ReactNode {
  const { uploadForm, user } = useSession();
  const uploads = useUploads();
  const [picked, setPicked] = useState<Picked[]>([]);
  const [toConfirm, setToConfirm] = useState<Plan>();

  function start(deliveries: Delivery[]): void {
    uploads.start(deliveries);
    setPicked([]);
    setToConfirm(undefined);
  }

  const submit = useMutation({
    mutationFn: (values: Record<string, string>) => plan(picked, values),
    onSuccess: (planned) =>
      planned.namesakes.length > 0 ? setToConfirm(planned) : start(planned.deliveries),
  });

  const unpack = useMutation({
    // Few uploads need the ZIP reader, so it is not part of the page.
    mutationFn: async (zip: Picked) => (await import('./unpack-zip.ts')).unpackZip(zip),
    onSuccess: (files, zip) =>
      setPicked((all) =>
        all.includes(zip)
          ? merge(
              all.filter((each) => each !== zip),
              files,
            )
          : all,
      ),
  });

  return (
    <Page title="Upload" lead="Each file is filed, read and tagged, and then goes to review.">
      <div className="upload">
        <div className="stack">
          <DropZone onPick={(added) => setPicked((earlier) => merge(earlier, added))} />
          <ul className="chips picked" aria-label="Files to upload">
            {picked.map((each, index) => (
              <li key={index} className="chip">
                {each.path} <small>{formatBytes(each.file.size)}</small>
                {isZipName(each.path) && (
                  <button
                    className="unpack"
                    aria-label={`Unpack ${each.path}`}
                    disabled={unpack.isPending}
                    onClick={() => unpack.mutate(each)}
                  >
                    <PackageOpen aria-hidden />
                    {unpack.isPending && unpack.variables === each ? 'Unpacking…' : 'Unpack'}
                  </button>
                )}
                <button
                  aria-label={`Leave out ${each.path}`}
                  onClick={() => setPicked(picked.toSpliced(index, 1))}
                >
                  <X aria-hidden />
                </button>
              </li>
            ))}
          </ul>
          <Problem error={unpack.error} />
        </div>
        <Form className="card stack" onSubmit={(values) => submit.mutate(values)}>
          <h2>About these files</h2>
          {uploadForm.map((field) => (
            <FormField key={field.name} field={field} />
          ))}
          {user.folders && (
            <p className="muted small">You can upload into {user.folders.join(', ')}.</p>
          )}
          <Problem error={submit.error} />
          <button
            className="button primary"
            disabled={picked.length === 0 || submit.isPending || unpack.isPending}
          >
            {picked.length > 0 ? `Upload ${countOf(picked.length, 'file')}` : 'Add files to upload'}
          </button>
        </Form>
      </div>
      <UploadList />
      {toConfirm && (
        <VersionsDialog {...toConfirm} onChoose={start} onClose={() => setToConfirm(undefined)} />
      )}
    </Page>
  );
}

function FormField({
  field: { name, label, type, required, options },
}: {
  field: Session['uploadForm'][number];
}): ReactNode {
  return (
    <Field label={label} hint={required ? undefined : 'optional'}>
      {options ? (
        <select name={name} required={required}>
          <option value="">Choose…</option>
          {options.map((option) => (
            <option key={option}>{option}</option>
          ))}
        </select>
      ) : (
        <input name={name} type={type} required={required} />
      )}
    </Field>
  );
}
