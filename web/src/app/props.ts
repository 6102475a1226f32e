/** What a screen hands to each of its parts. */
import type { Video, Viewing } from "../api/types";

export interface VideoProps {
  video: Video;
  viewings: Viewing[];
  reload: () => void;
}

export interface ViewingProps {
  viewing: Viewing;
  video: Video;
  reload: () => void;
}
