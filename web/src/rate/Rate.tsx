/** Rating intervals. This screen never asks for their scores, so it cannot give them away. */
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { finished, get, patch } from "../api/http";
import type { Ratings, Span, ToRate } from "../api/types";
import type { ViewingProps } from "../app/props";
import { href } from "../app/router";
import { useOnly, usePlayer } from "../player/player";
import { Screen } from "../player/Screen";
import { Button, Segments } from "../ui/controls";
import { formatSpan } from "../ui/format";
import { useAction, useKeys, useLoad } from "../ui/hooks";
import { Await, Empty, Outcome } from "../ui/states";
import { isCalibration } from "./plan";

const COUNTS = { sample: 12, all: 50_000 };
const WORDS = ["Dull", "So-so", "Fair", "Interesting", "Gripping"];

export function Rate(props: ViewingProps) {
  const path = `/viewings/${props.viewing.id}/ratings`;
  const [scope, setScope] = useState<keyof typeof COUNTS>(isCalibration(props.viewing) ? "all" : "sample");
  const loaded = useLoad(
    async (following) => {
      const { intervals } = await finished<ToRate>(`${path}/sample`, {
        ...following,
        query: { count: COUNTS[scope] },
      });
      return { intervals, ...(await get<Ratings>(path, following)) };
    },
    [scope],
  );
  return (
    <>
      <div class="spread">
        <p class="muted">
          Your ratings teach your own model, and show whether the scores work for you. The scores are hidden
          here.
        </p>
        <Segments
          label="Which stretches"
          value={scope}
          onChange={setScope}
          options={{ sample: "A short sample", all: "All of them" }}
        />
      </div>
      <Await of={loaded} doing="Picking stretches">
        {(data) =>
          data.intervals.length ? (
            <Rater key={data} {...props} {...data} path={path} />
          ) : (
            <Empty icon="wave" title="Nothing to rate">
              <p>
                No stretch was watched with a usable signal, so a rating would teach nothing. Check the fit,
                and watch again.
              </p>
            </Empty>
          )
        }
      </Await>
    </>
  );
}

function Rater({
  viewing,
  video,
  intervals,
  ratings,
  path,
}: ViewingProps & Ratings & { intervals: Span[]; path: string }) {
  const [player, saving] = [usePlayer(), useAction()];
  const [given, setGiven] = useState(
    new Map<number, number | null>(ratings.map((one) => [one.start_s, one.rating])),
  );
  const [at, setAt] = useState(
    Math.max(
      intervals.findIndex((one) => !given.get(one.start_s)),
      0,
    ),
  );
  const saves = useRef<Promise<unknown>>(Promise.resolve());
  const interval = intervals[at] as Span;
  const nRated = intervals.filter((one) => given.get(one.start_s)).length;
  const replay = () => player.playFrom(interval.start_s);
  const move = (by: number) => setAt((last) => (intervals[last + by] ? last + by : last));

  useOnly(
    player,
    useMemo(() => [interval], [interval]),
  );
  useEffect(replay, [interval]);

  const rate = (rating: number | null) => {
    const { start_s } = interval;
    const show = (shown: number | null) => setGiven((last) => new Map(last).set(start_s, shown));
    show(rating);
    if (rating) move(1);
    // In order, so that a second thought wins. One that is not stored is not shown as given.
    const saved = saves.current.then(() => patch(path, { ratings: [{ start_s, rating }] }));
    saves.current = saved.catch(() => show(given.get(start_s) ?? null));
    saving.run(() => saved);
  };
  useKeys({
    ...Object.fromEntries(WORDS.map((_, below) => [below + 1, () => rate(below + 1)])),
    backspace: () => rate(null),
    arrowleft: () => move(-1),
    arrowright: () => move(1),
    r: replay,
  });

  return (
    <div class="stage">
      <div class="stack">
        <Screen video={video} player={player} />
        <ol class="strip" aria-label="Stretches">
          {intervals.map((one, position) => (
            <li key={one.start_s}>
              <button
                type="button"
                tabIndex={position === at ? 0 : -1}
                aria-label={`${formatSpan(one)}: ${given.get(one.start_s) ?? "not rated"}`}
                aria-current={position === at || undefined}
                onClick={() => setAt(position)}
              >
                {given.get(one.start_s)}
              </button>
            </li>
          ))}
        </ol>
      </div>
      <aside class="card stack" aria-label="Rating">
        <h2>How much did this hold you?</h2>
        <p role="status" class="muted">
          {formatSpan(interval)} · {nRated} of {intervals.length} rated
        </p>
        <div class="scale">
          {WORDS.map((word, below) => (
            <button
              key={word}
              type="button"
              class="button"
              aria-pressed={given.get(interval.start_s) === below + 1}
              onClick={() => rate(below + 1)}
            >
              <kbd>{below + 1}</kbd> {word}
            </button>
          ))}
        </div>
        <div class="spread">
          <Button
            kind="quiet"
            icon="left"
            label="Previous stretch"
            disabled={at === 0}
            onClick={() => move(-1)}
          />
          <Button kind="quiet" icon="undo" onClick={replay}>
            Replay <kbd>R</kbd>
          </Button>
          <Button
            kind="quiet"
            icon="right"
            label="Next stretch"
            disabled={at === intervals.length - 1}
            onClick={() => move(1)}
          />
        </div>
        {saving.error && <Outcome of={saving} doing="Saving" />}
        {nRated === intervals.length && (
          <a class="button primary" href={href({ page: isCalibration(viewing) ? "calibrate" : "insight" })}>
            All rated. {isCalibration(viewing) ? "Back to the calibration" : "Does it work for me?"}
          </a>
        )}
      </aside>
    </div>
  );
}
