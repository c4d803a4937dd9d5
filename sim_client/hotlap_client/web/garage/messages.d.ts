// What the garage sends. hotlap/wire/garage.py explains each field.

type Kind = "clone" | "coached" | "uploaded";

interface DrivenRace {
  race: string;
  track: string;
  finished_at: number;
  seconds: number;
  corrected: boolean;
  used: boolean;
}

interface Driving {
  races: DrivenRace[];
  seconds: number;
  enough: boolean;
  advice: string;
}

interface CurvePoint {
  at: number;
  training_loss: number | null;
  validation_loss: number | null;
  finished: number | null;
  drives: number | null;
  time_ratio: number | null;
  replay: string | null;
}

interface JobInfo {
  id: string;
  kind: Kind;
  state: "queued" | "running" | "paused" | "done" | "failed";
  place: number | null;
  progress: number;
  curve: CurvePoint[];
  problem: string | null;
}

interface Score {
  marks_met: number;
  marks: number;
  finished: number;
  starts: number;
  lap_s: number | null;
  time_ratio: number | null;
  line_m: number | null;
}

interface Trace {
  offsets_m: (number | null)[];
  speeds_mps: (number | null)[];
}

interface TrackLines {
  track: string;
  length_m: number;
  outline: Pair[];
  widths_m: number[];
  failures_at: Pair[];
  model: Trace;
  demonstrator: Trace | null;
}

interface ModelReport {
  score: Score;
  marks: { met: boolean | null; text: string }[];
  advice: string[];
  failure: { track: string; what: string; replay: string; tick: number } | null;
  lines: TrackLines[];
  curve: CurvePoint[];
  kept_at: number | null;
}

interface ModelInfo {
  id: string;
  driver: string;
  owner: string;
  name: string;
  label: string;
  kind: Kind;
  about: string;
  made_at: number;
  hand_in: boolean;
  fits: boolean;
  score: Score | null;
}

interface Overview {
  models: ModelInfo[];
  jobs: JobInfo[];
}

interface Pupil {
  driver: string;
  name: string;
}
