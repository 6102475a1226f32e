/** The viewer's corrections to a viewing's moments. */
import { useState } from "preact/hooks";
import { getAll, post, remove } from "../api/http";
import type { Edit, NewEdit } from "../api/types";
import { useAction, useLoad } from "../ui/hooks";

export function useEdits(viewingId: string) {
  const path = `/viewings/${viewingId}/edits`;
  const [changes, setChanges] = useState(0);
  const action = useAction();
  const log = useLoad((following) => getAll<Edit>(path, following), [changes]);
  const count = () => setChanges((last) => last + 1);

  // A moment has more fields than the API takes for a stretch.
  const save = ({ action, start_s, end_s, was, note }: NewEdit) =>
    post(path, { action, start_s, end_s, note, was: was && { start_s: was.start_s, end_s: was.end_s } }).then(
      count,
    );

  const last = log.data?.[0];
  const undo = () => log.busy || action.busy || action.run(() => remove(`${path}/${last?.id}`).then(count));
  return {
    changes,
    busy: action.busy,
    error: action.error,
    /** Leaves a failure to the caller. */
    save,
    make: (edit: NewEdit) => action.run(() => save(edit)),
    undo: last && { action: last.action, run: undo },
  };
}
