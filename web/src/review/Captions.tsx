/** Captions with emotion for a reel's moments, and what made each one memorable. */
import { type Following, finished, post } from "../api/http";
import { report } from "../api/reports";
import type { CaptionsReport, ExplanationReport, Reel, Video, Work } from "../api/types";
import { hasContentService } from "../app/account";
import { Button, Field } from "../ui/controls";
import { DialogButton } from "../ui/Dialog";
import { type Fields, Form } from "../ui/Form";
import { formatPercent } from "../ui/format";
import { useLoad } from "../ui/hooks";
import { Picture } from "../ui/Picture";
import { Await } from "../ui/states";
import { ContentOff } from "../video/content";
import type { Reels } from "./reels";

const DEFAULT_WEIGHT = 0.6;

export function Captions({ video, reels, disabled }: { video: Video; reels: Reels; disabled: boolean }) {
  const content = (close: () => void) => {
    const write = async ({ text }: Fields, following: Following) => {
      const reel = await reels.ensure(following);
      const work = await post<Work>(`/reels/${reel.id}/captions`, { emotion_weight: Number(text("weight")) });
      await finished(`/jobs/${work.id}`, following);
      reels.reload();
      close();
    };
    return (
      <Form onSubmit={write} doing="Writing">
        <p class="muted">
          A model describes each moment's picture, and writes down its words if the video has no transcript.
          Both go into your notes.
        </p>
        <ContentOff needs="Captions need" />
        {video.has_video && (
          <Field label="Emotion" hint="From plain facts on the left to the most feeling on the right.">
            <input type="range" name="weight" min={0} max={1} step={0.1} defaultValue={DEFAULT_WEIGHT} />
          </Field>
        )}
        <Button kind="primary" disabled={!hasContentService.value}>
          Write captions
        </Button>
      </Form>
    );
  };
  return (
    <DialogButton title="Captions" disabled={disabled} content={content}>
      Captions…
    </DialogButton>
  );
}

export function Explanation({ reel, position }: { reel: Reel; position: number }) {
  const path = `/reels/${reel.id}/moments/${position}/explanation`;
  const loaded = useLoad(async (following) => {
    const { moments } = await report<CaptionsReport>(`/reels/${reel.id}/captions`, following);
    const { words } = await report<ExplanationReport>(path, following);
    return { ...moments[position], words };
  }, []);
  return (
    <Await of={loaded} doing="Hiding parts of it, to see which matter">
      {({ words, emotion, memorability = 0 }) => {
        const heaviest = Math.max(...words.map(({ weight }) => weight), Number.EPSILON);
        return (
          <>
            <Picture
              class="explained"
              path={`${path}/picture`}
              alt="The moment, with the regions that make it memorable bright and outlined"
            />
            <p class="weighted">
              {words.map(({ word, weight }) => [
                weight > heaviest / 3 ? <mark key={word}>{word}</mark> : word,
                " ",
              ])}
            </p>
            <p class="muted">
              Memorability {formatPercent(memorability)}
              {emotion && `, with a feeling of ${emotion}`}. The model's estimate falls most when the bright
              regions or the marked words are taken away (LIME).
            </p>
          </>
        );
      }}
    </Await>
  );
}
