import type { Video } from "../api/types";
import { Icon } from "./Icon";
import { Picture } from "./Picture";

export const hasPictures = (video: Video) => video.has_video && !video.youtube_id;

/** A linked video has none: fetching it would tell YouTube what is in the library. */
export function Thumbnail({ video, timeS }: { video: Video; timeS?: number }) {
  const query = { time_s: timeS?.toFixed(1) };
  return (
    <span class="thumbnail">
      {hasPictures(video) ? (
        <Picture alt="" path={`/videos/${video.id}/thumbnail`} query={query} />
      ) : (
        <Icon name={video.youtube_id ? "link" : "sound"} />
      )}
    </span>
  );
}
