/** The file behind a list of moments. It is cut when first needed, and again only if the list has changed. */
import { type Following, finished, getAll, post } from "../api/http";
import type { Choice, Moment, Reel, Video } from "../api/types";
import { useLoad } from "../ui/hooks";

// The cutter may move an edge by a few frames to avoid encoding, but never one that the viewer set.
const SOFT_EDGE_S = 0.5;
const EXACT_EDGE_S = 0.1;

function isSameMoment(cut: Moment, wanted: Moment | undefined): boolean {
  if (!wanted || cut.origin !== wanted.origin || cut.note !== wanted.note || cut.score !== wanted.score)
    return false;
  const offS = Math.max(Math.abs(cut.start_s - wanted.start_s), Math.abs(cut.end_s - wanted.end_s));
  return (
    (!wanted.words || wanted.words === cut.words) &&
    offS < (wanted.origin === "viewer" ? EXACT_EDGE_S : SOFT_EDGE_S)
  );
}

export interface Reels {
  all: Reel[] | undefined;
  /** The newest that holds the moments on show. */
  current: Reel | undefined;
  /** That one, or one in another format, cut if need be. */
  ensure: (following?: Following, format?: string) => Promise<Reel>;
  reload: () => void;
}

/** In a format that the server picks unasked, all of which browsers play. */
const isUsual = ({ format }: Reel, video: Video) =>
  !format || (video.has_video ? ["mp4", "webm"] : ["m4a", "mp3"]).includes(format);

export function useReels(
  viewingId: string,
  video: Video,
  choice: Choice,
  moments: Moment[] | undefined,
): Reels {
  const path = `/viewings/${viewingId}/reels`;
  const { data: all, reload } = useLoad((following) => getAll<Reel>(path, following), []);
  const matching = (all ?? []).filter(
    (reel) =>
      reel.status === "done" &&
      reel.choice.missed === choice.missed &&
      reel.moments.length === moments?.length &&
      reel.moments.every((moment, at) => isSameMoment(moment, moments[at])),
  );
  const usual = matching.filter((reel) => isUsual(reel, video));
  const current = usual.find((reel) => reel.moments.some((moment) => moment.caption)) ?? usual[0];
  const ensure = async (following?: Following, format?: string) => {
    const ready = format ? matching.find((reel) => reel.format === format) : current;
    if (ready) return ready;
    const { id } = await post<Reel>(path, { ...choice, format });
    return finished<Reel>(`/reels/${id}`, following).finally(reload);
  };
  return { all, current, ensure, reload };
}
