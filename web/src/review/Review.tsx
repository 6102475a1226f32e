import { useEffect, useMemo, useState } from "preact/hooks";
import { finished } from "../api/http";
import type { Choice, Intervals, Preview as PreviewedMoments, Span } from "../api/types";
import type { ViewingProps } from "../app/props";
import { place } from "../app/router";
import { useOnly, usePlayer } from "../player/player";
import { contentRows, interestRow, isFilled, momentsRow } from "../timeline/rows";
import { Legend, Timeline } from "../timeline/Timeline";
import { Button } from "../ui/controls";
import { holds } from "../ui/format";
import { useKeys, useLoad } from "../ui/hooks";
import { Outcome } from "../ui/states";
import { useAnalysis } from "../video/content";
import { Captions } from "./Captions";
import { Choices } from "./Choices";
import { choiceOf, rememberChoice } from "./choice";
import { type Editing, EditMoment } from "./EditMoment";
import { useEdits } from "./edits";
import { MomentList } from "./MomentList";
import { type Mode, Preview } from "./Preview";
import { Provenance } from "./Provenance";
import { useReels } from "./reels";
import { describeAt } from "./scores";
import { TakeAway } from "./TakeAway";

const NEW_MOMENT_S = 10;
const NONE: never[] = [];

export function Review({ viewing, video, reload }: ViewingProps) {
  const path = `/viewings/${viewing.id}`;
  const player = usePlayer();
  const [choice, setChoice] = useState(() => choiceOf(viewing.id));
  const [mode, setMode] = useState<Mode>(place.value.timeS === undefined ? "reel" : "whole");
  const [editing, setEditing] = useState<Editing>();
  const edits = useEdits(viewing.id);

  const chosen = useLoad(
    async (following) => {
      const found = await finished<PreviewedMoments>(`${path}/moments`, {
        ...following,
        query: { ...choice },
      });
      rememberChoice(viewing.id, choice); // only one that worked
      return found;
    },
    [choice, edits.changes, viewing],
  );
  // Where no moments can be chosen, the timeline still shows why.
  const needsScores = !!chosen.error && !!viewing.recording;
  const scores = useLoad(
    async (following) => (needsScores ? finished<Intervals>(`${path}/intervals`, following) : undefined),
    [viewing, needsScores],
  );
  const moments = chosen.data?.moments;
  const intervals = chosen.data?.intervals ?? scores.data?.intervals ?? NONE;
  const analysis = useAnalysis(
    video,
    intervals.some(
      ({ basis, evidence }) => basis === "content" || evidence.some(({ name }) => name === "arousal"),
    ),
  );
  const reels = useReels(viewing.id, video, choice, chosen.busy ? undefined : moments);
  const rows = useMemo(
    () => [
      momentsRow(moments ?? NONE),
      interestRow(intervals, moments ?? NONE),
      ...contentRows(analysis.data),
    ],
    [moments, intervals, analysis.data],
  );

  useOnly(player, mode === "reel" ? moments : undefined);
  useKeys({ k: () => player.toggle() });

  // The reel plays at once, from the source.
  useEffect(() => {
    const startS = place.value.timeS ?? moments?.[0]?.start_s;
    if (moments && startS !== undefined) player.playFrom(startS);
  }, [!moments]);

  // The first is cut unasked, which also lets search find its moments. A download shows any failure.
  useEffect(() => {
    if (reels.all?.length === 0 && moments?.length) reels.ensure().catch(() => {});
  }, [!reels.all || !moments]);

  const seek = (timeS: number) => {
    if (mode === "file" || !moments?.some((moment) => holds(moment, timeS))) setMode("whole");
    player.seek(timeS);
  };
  const play = (moment: Span) => {
    setMode("reel");
    player.playFrom(moment.start_s);
  };
  const addHere = () => {
    const start_s = Math.max(Math.min(player.state.peek().timeS, video.duration_s - NEW_MOMENT_S), 0);
    setEditing({ span: { start_s, end_s: Math.min(start_s + NEW_MOMENT_S, video.duration_s) } });
  };
  const change = (changes: Partial<Choice>) => setChoice({ ...choice, ...changes });

  return (
    <>
      <div class="stage level">
        <Preview
          video={video}
          player={player}
          mode={mode}
          setMode={setMode}
          moments={moments}
          reel={reels.current}
        />
        <aside class="card stack" aria-label="Reel">
          <Choices
            video={video}
            isRecorded={!!viewing.recording}
            choice={choice}
            change={change}
            chosen={chosen}
          />
          <TakeAway
            viewing={viewing}
            video={video}
            reels={reels}
            disabled={!moments?.length || chosen.busy || !!chosen.error}
          />
        </aside>
      </div>
      <Timeline
        durationS={video.duration_s}
        rows={rows}
        player={player}
        moments={moments}
        onSeek={seek}
        onDrag={(span, was) => (was ? edits.make({ action: "trim", ...span, was }) : setEditing({ span }))}
        describe={(timeS) => describeAt(intervals, timeS)}
      >
        <Legend
          hint="Drag to add a moment, or drag its edge to trim. Ctrl and scroll to zoom."
          keys={{
            moment: "Moment",
            interest: !!viewing.recording && "From your EEG",
            content: intervals.some(isFilled) && "From the words or pictures",
            unusable: "No usable signal",
            unwatched: "Not watched",
          }}
        />
      </Timeline>
      <section class="stack">
        <div class="spread">
          <h2>{choice.missed ? "What you missed" : "Moments"}</h2>
          <div class="row tight">
            {edits.undo && (
              <Button kind="quiet" icon="undo" onClick={edits.undo.run}>
                Undo {edits.undo.action}
              </Button>
            )}
            {!video.youtube_id && <Captions video={video} reels={reels} disabled={!moments?.length} />}
            <Button icon="plus" onClick={addHere}>
              Add a moment
            </Button>
          </div>
        </div>
        {edits.error && <Outcome of={edits} doing="Saving" />}
        {moments && (
          <MomentList
            video={video}
            moments={moments}
            reel={reels.current}
            player={player}
            onPlay={play}
            onEdit={setEditing}
            makeEdit={edits.make}
          />
        )}
      </section>
      <Provenance viewing={viewing} reload={reload} chosen={chosen.data} reels={reels} />
      {editing && (
        <EditMoment {...editing} player={player} save={edits.save} onClose={() => setEditing(undefined)} />
      )}
    </>
  );
}
