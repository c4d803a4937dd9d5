// The types that the page's modules share, for their JSDoc. The browser never loads this file.

type Context = CanvasRenderingContext2D;
type ChaseCamera = import("./draw/cameras.js").ChaseCamera;
type MapCamera = import("./draw/cameras.js").MapCamera;
type Camera = ChaseCamera | MapCamera;
type Controls = import("./race/controls.js").Controls;
type Course = import("./draw/course.js").Course;
type Feed = import("./race/feed.js").Feed;
type Lobby = import("./lobby/lobby.js").Lobby;
type Router = import("./router.js").Router;
type Scene = import("./draw/scene.js").Scene;
type Seat = import("./race/seat.js").Seat;
type Surface = import("./draw/surface.js").Surface;
type Visit = import("./race/visit.js").Visit;

type Point = { x: number; y: number };
type Place = Point & { z: number };
type Triple = [number, number, number];
type Polygon = ArrayLike<number>; // x, y, z, x, y, z, ...
type Area = { left: number; top: number; width: number; height: number };

/** A cut across the road, from its left wall to its right one. */
interface Section extends Place {
  lx: number;
  ly: number;
  rx: number;
  ry: number;
  width: number;
  station: number;
  angle: number;
  bend: number;
}

/** A car as it is drawn. A ghost has none of the optional fields. */
interface DrawnCar extends Place {
  name: string;
  id: number | string;
  place: number | string;
  colour: string;
  opacity: number;
  angle: number;
  station: number;
  steering: number;
  trueAngle?: number;
  rays?: number[];
  speed?: number;
  speedShare?: number;
  braking?: boolean;
  touching?: boolean;
}

/** Something that stands on or beside the road. */
interface Thing extends Place {
  reach: number;
  facing?: number;
  forward?: number; // metres by which it is drawn in front of things at its depth
  draw(context: Context, camera: ChaseCamera): void;
  drawFromAbove?(context: Context, camera: MapCamera): void;
}

/** What one picture shows. */
interface View {
  cars: DrawnCar[];
  followed: DrawnCar;
  untagged: DrawnCar | false;
  seconds: number; // since the last picture
  contact: boolean;
  wholeTrack: boolean;
  clearArea: Area | null;
  rays: boolean;
  lifted: boolean;
}

type DriverInput = { steer: number; throttle: number; hands_on: boolean };
type SentInput = DriverInput & { id: number; at: number };
type Run = (command: string, ...details: unknown[]) => unknown;

/** `ready` says so at once, without another press. */
type SeatOptions = { party: string; key: string; ready: boolean; controls: Controls };

/** A button of a card. */
type Choice = { command: string; label: string; key?: string; settings?: RaceSettings | null };

interface CardContent {
  kind: string;
  title?: string;
  headline: string;
  detail?: string;
  note?: string;
  laps?: number[];
  main?: Choice | null;
  others: Choice[];
}

/** The elements of index.html that are more than an `HTMLElement` to the scripts. */
interface ElementsById {
  "board-track": HTMLSelectElement;
  "add-model": HTMLButtonElement;
  "all-models": HTMLInputElement;
  "class-models": HTMLTableElement;
  "clone-me": HTMLButtonElement;
  final: HTMLFormElement;
  lesson: HTMLFormElement;
  "model-file": HTMLInputElement;
  "my-models": HTMLTableElement;
  "operator-token": HTMLInputElement;
  drive: HTMLButtonElement;
  "driver-link": HTMLInputElement;
  editor: HTMLFormElement;
  "race-fields": HTMLTemplateElement;
  "invite-link": HTMLInputElement;
  "join-name": HTMLInputElement;
  "latency-chart": HTMLCanvasElement;
  minimap: HTMLCanvasElement;
  name: HTMLInputElement;
  "replay-file": HTMLAnchorElement;
  "replay-speed": HTMLSelectElement;
  "result-table": HTMLTableElement;
  scene: HTMLCanvasElement;
  scrub: HTMLInputElement;
  setup: HTMLFormElement;
  standings: HTMLTableElement;
  timeline: HTMLCanvasElement;
  "watch-models": HTMLButtonElement;
}
