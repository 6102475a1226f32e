import { useComputed } from "@preact/signals";
import type { Moment, NewEdit, Reel, Video } from "../api/types";
import type { Player } from "../player/player";
import { youtubeLink } from "../player/YouTube";
import { Button } from "../ui/controls";
import { DialogButton } from "../ui/Dialog";
import { formatSpan, holds } from "../ui/format";
import { Empty } from "../ui/states";
import { Thumbnail } from "../ui/Thumbnail";
import { Explanation } from "./Captions";
import type { Editing } from "./EditMoment";

const ORIGINS = { score: undefined, mark: "Marked", viewer: "Kept" };
const BASES = {
  eeg: "By your EEG",
  words: "By its words",
  content: "By its pictures",
  blend: "By your EEG and the talk itself",
  viewer: undefined,
};

interface Props {
  video: Video;
  moments: Moment[];
  /** Has the captions, if any were written. */
  reel?: Reel;
  player: Player;
  onPlay: (moment: Moment) => void;
  onEdit: (editing: Editing) => void;
  makeEdit: (edit: NewEdit) => void;
}

export function MomentList(props: Props) {
  if (!props.moments.length)
    return (
      <Empty icon="wave" title="No moments">
        <p>Nothing stood out at this length. Make the reel longer, or add a moment yourself.</p>
      </Empty>
    );
  return (
    <ol class="moments">
      {props.moments.map((moment, at) => (
        <Card key={`${moment.start_s} ${moment.end_s}`} {...props} moment={moment} at={at} />
      ))}
    </ol>
  );
}

function Card({
  video,
  moment,
  at,
  reel,
  player,
  onPlay,
  onEdit,
  makeEdit,
}: Props & { moment: Moment; at: number }) {
  const isPlaying = useComputed(() => holds(moment, player.state.value.timeS + 0.05)).value;
  const { caption, words } = reel?.moments[at] ?? moment;
  const restsOn = ORIGINS[moment.origin] ?? (moment.basis && BASES[moment.basis]);
  const name = `moment ${at + 1}`;
  return (
    <li class="card moment-card" aria-current={isPlaying || undefined}>
      <button type="button" class="cover" aria-label={`Play ${name}`} onClick={() => onPlay(moment)}>
        <Thumbnail video={video} timeS={(moment.start_s + moment.end_s) / 2} />
      </button>
      <div class="stack tight">
        <div class="row tight">
          <h3>
            <span class="number">{at + 1}</span> {formatSpan(moment)}
          </h3>
          {restsOn && <span class="badge">{restsOn}</span>}
          {video.youtube_id && (
            <a href={youtubeLink(video.youtube_id, moment.start_s)} target="_blank" rel="noreferrer">
              On YouTube
            </a>
          )}
        </div>
        {words && <blockquote>{words}</blockquote>}
        {caption && <p class="caption">{caption}</p>}
        <ul class="evidence">
          {moment.evidence.map((one) => (
            <li key={one.name}>{one.words}</li>
          ))}
        </ul>
        {moment.note && <p class="note">{moment.note}</p>}
      </div>
      <div class="row tight actions">
        <Button
          kind="quiet"
          icon="check"
          label={`Keep ${name}`}
          disabled={moment.origin === "viewer"}
          onClick={() => makeEdit({ ...moment, action: "keep" })}
        >
          Keep
        </Button>
        <Button
          kind="quiet"
          icon="edit"
          label={`Trim or note ${name}`}
          onClick={() => onEdit({ span: moment, was: moment })}
        >
          Trim or note
        </Button>
        <Button
          kind="quiet"
          icon="close"
          label={`Drop ${name}`}
          onClick={() => makeEdit({ ...moment, action: "drop" })}
        >
          Drop
        </Button>
        {reel && caption && (
          <DialogButton
            kind="quiet"
            icon="search"
            title={`What makes ${name} memorable`}
            content={() => <Explanation reel={reel} position={at} />}
          >
            Explain
          </DialogButton>
        )}
      </div>
    </li>
  );
}
