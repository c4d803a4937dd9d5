// What the server sends and takes. hotlap/wire/api.py and stream.py explain each field.

type Pair = [number, number];
type Pace = "easy" | "medium" | "full";
type Status = "running" | "finished" | "retired";

interface Sensors {
  ray_angles_deg: number[];
  ray_range_m: number;
}

interface CarParameters {
  radius_m: number;
  top_speed_mps: number;
  grip_mps2: number;
  max_curvature_per_m: number;
  steer_rate_per_s: number;
  max_brake_mps2: number;
}

interface Setting {
  sensors: Sensors;
  car: CarParameters;
}

interface Hello {
  type: "hello";
  version: number;
  setting: Setting;
  length_m: number;
  left: Pair[];
  right: Pair[];
  start_line: [Pair, Pair];
}

interface RaceUpdate {
  type: "race";
  race: RaceInfo;
  seat: number | null;
  owner: boolean;
  recording: boolean;
  known: boolean;
  party: PartyInfo | null;
  card: Card | null;
  can_pause: boolean;
  leave_warning: string | null;
  go_to: string | null;
  news: string[];
}

interface MemberInfo {
  name: string;
  state: string;
  host: boolean;
  you: boolean;
}

interface PartyInfo {
  id: string;
  members: MemberInfo[];
  settings: RaceSettings | null;
  open: boolean;
}

interface Offer {
  action: string;
  label: string;
  settings: RaceSettings | null;
}

interface Card {
  kind: "room" | "paused" | "result" | "notice";
  headline: string;
  detail: string;
  note: string;
  laps_s: number[];
  main: Offer | null;
  others: Offer[];
}

interface Ticket {
  race: string;
  token: string;
}

interface Invitation {
  race: string;
  member: boolean;
}

interface DriverInfo {
  name: string | null;
  party: string | null;
}

interface StoredLap {
  race: string;
  car: number;
  lap: number;
}

interface CarFrame {
  x: number;
  y: number;
  heading: Pair;
  state: number[];
  action: Pair;
  status: Status;
  position: number;
  distance_m: number;
  gap_s: number | null;
  lap: number;
  lap_s: number;
  last_lap_s: number | null;
  best_lap_s: number | null;
  crashes: number;
  contacts: number;
  touching: boolean;
  stopped: boolean;
  latency_ms: number | null;
  misses: number;
  unverified: number;
  gone: boolean;
  recorded_ticks: number;
  input_id: number;
}

interface Frame {
  type: "frame";
  tick: number;
  countdown_s: number;
  cars: CarFrame[];
}

interface Timeline {
  type: "timeline";
  ticks: number;
  speeds_mps: number[][];
  misses: number[][];
  crashes: number[][];
}

interface CarInfo {
  name: string;
  human: boolean;
  pupil: boolean;
  budget_ms: number | null;
  ready: boolean;
  connected: boolean;
}

interface CarResult {
  time_s: number | null;
  laps_s: number[];
  latency_ms: { p99: number | null };
}

interface RaceInfo {
  id: string;
  phase: "waiting" | "countdown" | "running" | "paused" | "finished" | "cancelled";
  track: string;
  laps: number;
  contact: boolean;
  lockstep: boolean;
  cars: CarInfo[];
  joinable: boolean;
  notices: string[];
  stored: boolean;
  next_race: string | null;
  result: { cars: CarResult[] } | null;
}

interface RaceSettings {
  track: string;
  laps: number;
  opponents: { name: string; pace: string }[];
  contact?: boolean;
  pupil?: string | null;
  ghost?: StoredLap | null;
}

interface TrackInfo {
  name: string;
  length_m: number;
  outline: Pair[];
}

interface OpponentInfo {
  name: string;
  guest: boolean;
  up: boolean;
  garage: "mine" | "others" | null;
}

interface LobbyInfo {
  budget_ms: number;
  invite_url: string | null;
  opponents: OpponentInfo[];
  featured: string | null;
  garage: "up" | "down" | null;
  races: RaceInfo[];
}

interface StoredCar {
  name: string;
  position: number;
  status: Status;
  time_s: number | null;
  laps_s: number[];
  mine: boolean;
  recorded_s: number;
}

interface StoredRace {
  id: string;
  finished_at: number;
  track: string;
  laps: number;
  contact: boolean;
  cars: StoredCar[];
  ended_because: string | null;
  under_way: boolean;
}

interface BestLap {
  place: number;
  mine: boolean;
  name: string;
  human: boolean;
  lap_s: number;
  race: string;
  car: number;
  lap: number;
}

interface Board {
  track: string;
  budget_ms: number;
  contact: boolean;
  lockstep: boolean;
  laps: BestLap[];
}

interface Tally {
  pace: Pace;
  humans: number;
  models: number;
}

interface GhostLap {
  name: string;
  lap_s: number;
  poses: [number, number, number, number][];
}
