import { useState } from "preact/hooks";
import type { Moment, NewEdit, Span } from "../api/types";
import type { Player } from "../player/player";
import { Button, Field } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { type Fields, Form } from "../ui/Form";
import { formatTime, parseTime } from "../ui/format";

export interface Editing {
  span: Span;
  /** Without it, the moment is a new one. */
  was?: Moment;
}

interface Props extends Editing {
  player: Player;
  save: (edit: NewEdit) => Promise<void>;
  onClose: () => void;
}

const typed = (timeS: number) => formatTime(timeS, 1);

export function EditMoment({ span, was, player, save, onClose }: Props) {
  const submit = async ({ text }: Fields) => {
    // An edge that was left alone keeps its exact time.
    const edge = (name: keyof Span) =>
      text(name) === typed(span[name]) ? span[name] : parseTime(text(name));
    const [start_s, end_s] = [edge("start_s"), edge("end_s")];
    if (start_s < 0 || end_s - start_s < 0.1)
      throw new Error("A moment must lie in the video, and end after it starts.");
    await save({
      action: was ? "trim" : "add",
      start_s,
      end_s,
      was,
      note: was || text("note") ? text("note") : undefined,
    });
    onClose();
  };
  return (
    <Dialog title={was ? "Trim, or write a note" : "Add a moment"} onClose={onClose}>
      <Form onSubmit={submit} doing="Saving">
        <Edge name="start_s" label="Start" timeS={span.start_s} player={player} />
        <Edge name="end_s" label="End" timeS={span.end_s} player={player} />
        <Field label="Note" hint="It goes into your notes, and search finds it.">
          <textarea name="note" rows={3} maxLength={5000} defaultValue={was?.note} />
        </Field>
        <Button kind="primary">Save</Button>
      </Form>
    </Dialog>
  );
}

function Edge({
  name,
  label,
  timeS,
  player,
}: {
  name: keyof Span;
  label: string;
  timeS: number;
  player: Player;
}) {
  const [text, setText] = useState(typed(timeS));
  return (
    <div class="row bottom">
      <Field label={label}>
        <input
          type="text"
          name={name}
          required
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
      </Field>
      <Button kind="quiet" onClick={() => setText(typed(player.state.peek().timeS))}>
        {label} at the playhead
      </Button>
    </div>
  );
}
