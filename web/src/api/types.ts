/** The API's JSON, as far as the page uses it. /openapi.json has all of it. */

export interface Span {
  start_s: number;
  end_s: number;
}

export interface Cue extends Span {
  text: string;
}

export interface Work {
  id: string;
  status: "queued" | "running" | "done" | "failed";
  progress: number;
  error: string | null;
}

export interface Report<Result> extends Work {
  result: Result;
}

export interface Viewer {
  id: string;
  name: string;
  shares_data: boolean;
  model_id: string | null;
}

export interface Video {
  id: string;
  title: string;
  duration_s: number;
  has_video: boolean;
  playable: boolean;
  youtube_id: string | null;
  has_transcript: boolean;
  has_analysis: boolean;
}

export interface Transcript {
  cues: Cue[];
  work: Work | null;
}

export interface Analysis extends Work {
  valence: number[];
  arousal: number[];
  memorability: number[];
}

export type Source = "relay" | "bluetooth" | "osc" | "lsl" | "simulator" | "replay";

export interface Recording extends Work {
  live: Source | null;
  summary: {
    source: string;
    duration_s: number;
    gaps: number;
    simulated: boolean;
    origin_unix_s: number;
  } | null;
}

export interface Viewing {
  id: string;
  created_at: string;
  video_id: string;
  viewer_id: string;
  viewer: string;
  title: string;
  recording: Recording | null;
}

export interface PlaybackEvent {
  kind: "play" | "pause" | "seek" | "speed" | "mark";
  video_s: number;
  speed: number | null;
}

export interface Evidence {
  name: string;
  value: number;
  words: string;
}

export type Basis = "eeg" | "words" | "content" | "blend";

export interface Interval extends Span {
  score: number | null;
  signal: "good" | "unusable" | "unwatched";
  basis: Basis;
  evidence: Evidence[];
}

export interface Intervals extends Work {
  intervals: Interval[];
}

export interface Choice {
  length: string;
  by: "auto" | "interest" | "words" | "arousal" | "memorability" | "blend";
  edges: "auto" | "sentences" | "speech" | "keyframes";
  missed: boolean;
  fill: boolean;
}

export interface Moment extends Span {
  score: number | null;
  origin: "score" | "mark" | "viewer";
  basis: Basis | "viewer" | null;
  evidence: Evidence[];
  note: string;
  words: string;
  caption: string;
}

export interface Moments extends Work {
  moments: Moment[];
  /** As ranked for these moments. */
  intervals: Interval[];
  caveats: string[];
  model: string | null;
  simulated: boolean;
  trust: number | null;
}

export interface Reel extends Moments {
  created_at: string;
  choice: Choice;
  format: string | null;
}

export interface Edit extends Span {
  action: "keep" | "drop" | "trim" | "add";
  was?: Span;
  note?: string;
}

export interface Ratings {
  ratings: { start_s: number; rating: number }[];
}

export interface Hit extends Cue {
  kind: "title" | "transcript" | "moment" | "note";
  video_id: string;
  viewing_id: string | null;
  title: string;
}
