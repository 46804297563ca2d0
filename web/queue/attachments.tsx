import { useRef, useState } from 'react';
import { messageOf } from '#domain/errors';
import type { Attachment } from '#domain/tasks/attachments';
import { checkAttachmentSize, MOST_ATTACHMENTS } from '#domain/tasks/limits';
import { ask } from '../api/calls';
import { readDraft, writeDraft } from '../api/drafts';

/** Every pasted picture is called image.png. */
function freeName(name: string, others: readonly Attachment[]): string {
  const isTaken = (wanted: string) => others.some((each) => each.name.toLowerCase() === wanted.toLowerCase());
  let free = name;
  for (let count = 2; isTaken(free); count++) free = name.replace(/(\.[^.]*)?$/, `-${count}$1`);
  return free;
}

/** Files are stored as soon as they are added, so that the draft need only keep their names and hashes. */
export function useAttachments(draft: string) {
  const [shown, setFiles] = useState<Attachment[]>([]);
  // As with its text, another tab may have changed the draft.
  const files = readDraft<Attachment[]>(draft) ?? shown;
  const [sending, setSending] = useState('');
  const [refusals, setRefusals] = useState<string[]>([]);
  if (JSON.stringify(files) !== JSON.stringify(shown)) setFiles(files);
  const latest = useRef(files);
  latest.current = files;
  /** Ends when all that was added has been dealt with, and says whether all of it was stored. */
  const uploads = useRef<Promise<boolean>>(undefined);

  function keep(next: Attachment[]) {
    latest.current = next;
    setFiles(next);
    writeDraft(draft, next.length > 0 ? next : undefined);
  }
  async function upload(file: File) {
    checkAttachmentSize('it', file.size);
    if (latest.current.length >= MOST_ATTACHMENTS)
      throw new Error(`a task takes up to ${MOST_ATTACHMENTS} files; remove one`);
    setSending(file.name);
    const body = await file.arrayBuffer().catch(() => {
      throw new Error('it cannot be read; give a file, not a folder');
    });
    const headers = { 'content-type': 'application/octet-stream' };
    const { sha256 } = await (await ask('/api/attachments', { method: 'POST', headers, body })).json();
    if (!latest.current.some((each) => each.sha256 === sha256 && each.name === file.name))
      keep([...latest.current, { name: freeName(file.name, latest.current), sha256 }]);
  }
  async function uploadAfter(earlier: Promise<boolean> | undefined, added: File[]) {
    let isWhole = (await earlier) ?? true;
    for (const file of added)
      await upload(file).catch((error: unknown) => {
        isWhole = false;
        setRefusals((others) => [...others, `${file.name} is not attached: ${messageOf(error)}`]);
      });
    setSending('');
    return isWhole;
  }
  return {
    files,
    sending,
    refusals,
    add(added: FileList | null) {
      if (!uploads.current) setRefusals([]);
      const upload = uploadAfter(uploads.current, [...(added ?? [])]);
      uploads.current = upload;
      void upload.then(() => {
        if (uploads.current === upload) uploads.current = undefined;
      });
    },
    remove: (file: Attachment) => keep(latest.current.filter((each) => each.name !== file.name)),
    clear() {
      keep([]);
      setRefusals([]);
    },
    /** A task must not leave without a file that was still on its way. */
    async whenStored(): Promise<Attachment[]> {
      while (uploads.current)
        if (!(await uploads.current)) throw new Error('A file could not be attached, so nothing was queued.');
      return latest.current;
    },
  };
}

export function AttachedFiles({ files, sending, refusals, remove }: ReturnType<typeof useAttachments>) {
  return (
    <>
      {(files.length > 0 || sending) && (
        <ul className="attached" aria-label="Attached files">
          {files.map((file) => (
            <li key={file.name}>
              {file.name}
              <button
                type="button"
                className="quiet"
                aria-label={`Remove ${file.name}`}
                onClick={() => remove(file)}
              >
                ×
              </button>
            </li>
          ))}
          {sending && <li className="sending">Sending {sending}…</li>}
        </ul>
      )}
      {[...new Set(refusals)].map((refusal) => (
        <p key={refusal} className="refusal" role="alert">
          {refusal}
        </p>
      ))}
    </>
  );
}

interface PickerProps {
  name: string;
  multiple?: boolean;
  onPick(files: FileList): void;
  children: string;
}

export function FileButton({ name, multiple, onPick, children }: PickerProps) {
  const picker = useRef<HTMLInputElement>(null);
  return (
    <>
      <button type="button" onClick={() => picker.current?.click()}>
        {children}
      </button>
      <input
        ref={picker}
        type="file"
        name={name}
        multiple={multiple}
        hidden
        onChange={({ target }) => {
          if (target.files) onPick(target.files);
          // So that the same file can be picked again.
          target.value = '';
        }}
      />
    </>
  );
}
