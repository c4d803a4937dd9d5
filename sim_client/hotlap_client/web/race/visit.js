// The time spent at one race or replay: its feed, perhaps a seat, and the cars as they are drawn.

import { get, path } from "../api.js";
import { Course } from "../draw/course.js";
import { clamp } from "../draw/maths.js";
import { carColour } from "../draw/palette.js";
import { driver } from "../driver.js";
import { carName } from "../format.js";
import { session } from "../memory.js";
import { Director } from "./director.js";
import { Feed } from "./feed.js";
import { Ghost } from "./ghost.js";
import { TICK_RATE } from "./playout.js";
import { Seat } from "./seat.js";

const CLEAR_RADII = 6; // a car that is nearer than this to the followed one is seen through

export const CROWD = 10; // cars; one who watches more than these is given the view for a projector

export class Visit {
  /** @type {Course | null} */
  course = null;
  /** @type {Ghost | null} */
  ghost = null;
  /** @type {Director | null} */
  director = null;
  /** @type {StoredRace | null} */
  aftermath = null; // what is stored of a race that the server no longer runs
  spectating = false; // they were invited, and would rather watch
  travelling = false; // a call is under way that will lead elsewhere
  replaySpeed = 1;
  /** @type {number | null} */
  #chosen; // the car that the viewer picked

  /**
   * Without a `seat` it only watches. A replay may begin with a `car`, at one of its laps, or at a tick.
   * @param {string} kind @param {string} id
   * @param {{seat?: SeatOptions, invitation?: string, key?: string, car?: number, lap?: number, tick?: number}} [options]
   */
  constructor(kind, id, { seat, invitation, key = seat?.key ?? driver.key, car = null, lap = null, tick = null } = {}) {
    const feed = new Feed(kind, id);
    this.feed = feed;
    this.seat = seat ? new Seat(feed, seat) : null;
    this.invitation = invitation;
    this.key = key;
    this.#chosen = car;
    feed.on("hello", () => (this.course ??= new Course(feed.hello)));
    feed.addEventListener("race", () => this.followFights(this.isCrowded && car === null), { once: true });
    if (kind === "race") {
      feed.on("refused", async () => {
        this.aftermath = await get(path`results/${id}`, { token: key }).catch(() => this.aftermath);
      });
      return;
    }
    feed.on("open", () => feed.frame && this.seek(feed.frame.tick));
    const toLap = () => {
      const before = feed.race.result.cars[car]?.laps_s.slice(0, lap) ?? [];
      if (tick) this.seek(tick);
      else if (lap) this.seek(before.reduce((sum, seconds) => sum + seconds, 0) * TICK_RATE);
    };
    feed.addEventListener("timeline", toLap, { once: true });
  }

  get isReplay() {
    return this.feed.kind === "replay";
  }

  /** Whether it is a race of models that this tab started. */
  get isExhibition() {
    return !this.isReplay && session.get("exhibition")?.race === this.feed.id;
  }

  get isCrowded() {
    return this.feed.seat === null && this.feed.race.cars.length > CROWD;
  }

  /** The index of the car that the camera and the instruments follow. */
  get followed() {
    const { frame, race, seat } = this.feed;
    if (this.director) return this.director.choose(frame);
    if (this.#chosen !== null && this.#chosen < frame.cars.length) return this.#chosen;
    if (seat !== null) return seat;
    const racing = [...race.cars.keys()].filter((car) => frame.cars[car].status === "running");
    const person = race.cars.findIndex((car) => car.human);
    if (person >= 0 && (this.isReplay || racing.includes(person))) return person;
    return this.isReplay ? 0 : (racing[0] ?? 0);
  }

  /** Seconds behind the ghost on this lap, or on the last one once the race is over. */
  get ghostGap() {
    const car = this.seat?.car;
    if (!this.ghost || !car || !this.feed.frame.tick) return null;
    if (car.status !== "running") return car.status === "finished" ? car.last_lap_s - this.ghost.lapSeconds : null;
    return this.ghost.gap(car.distance_m - car.lap * this.course.length, car.lap_s);
  }

  /** What stands on a car's colour. A lone driver's rival is the ghost. @param {number} car */
  placeOf(car) {
    const { cars, tick } = this.feed.frame;
    if (cars.length > 1) return tick ? cars[car].position : "";
    return this.ghostGap === null ? "" : this.ghostGap > 0 ? 2 : 1;
  }

  /** @param {number} car */
  follow(car) {
    [this.#chosen, this.director] = [car % this.feed.race.cars.length, null];
  }

  /** @param {boolean} on */
  followFights(on) {
    if (this.director && !on) this.follow(this.followed);
    else this.director = on && !this.seat?.driving ? new Director() : null;
  }

  /**
   * For a replay. Either may be left out.
   * @param {number | undefined} tick @param {number} [speed]
   */
  seek(tick, speed = this.replaySpeed) {
    this.replaySpeed = speed;
    const place = tick === undefined ? null : Math.round(clamp(tick, 0, this.feed.timeline.ticks));
    this.feed.send({ type: "seek", tick: place, speed });
  }

  /**
   * The race's cars in their order, and then the ghost, if it is out.
   * @param {number} nowMs @param {number} seconds @returns {DrawnCar[]}
   */
  cars(nowMs, seconds) {
    const { feed, course } = this;
    const { car: parameters } = feed.hello.setting;
    const poses = feed.playout.advance(nowMs, seconds, this.#speed(), parameters.top_speed_mps);
    const lead = poses[this.followed];
    const cars = poses.map((pose, index) => {
      const [now, station] = [feed.frame.cars[index], course.startStation + pose.distance];
      const apart = Math.hypot(pose.x - lead.x, pose.y - lead.y) / parameters.radius_m;
      const solid = pose === lead || (feed.race.contact && now.status === "running");
      return {
        ...{ x: pose.x, y: pose.y, z: course.heightAt(station), station },
        ...{ angle: pose.angle, trueAngle: pose.angle },
        ...{ id: index, name: carName(feed.race, index), place: this.placeOf(index) },
        colour: carColour(index, feed.seat),
        opacity: solid ? 1 : clamp(apart / CLEAR_RADII, 0.45, now.status === "running" ? 1 : 0.45),
        rays: pose.state.slice(0, -2),
        speedShare: pose.state.at(-2),
        speed: pose.state.at(-2) * parameters.top_speed_mps,
        steering: pose.state.at(-1),
        braking: now.action[1] < pose.state.at(-2) - 0.03,
        touching: now.touching && this.#speed() > 0,
      };
    });
    const mine = this.seat && cars[feed.seat];
    if (this.seat?.ghost) this.ghost ??= new Ghost(this.seat.ghost, course);
    if (!mine || !this.seat.driving) return cars;
    if (this.#speed()) {
      const { steering, turn } = this.seat.wheel.anticipate(mine, parameters);
      Object.assign(mine, { steering, angle: mine.angle + turn });
    }
    const ghost = this.ghost?.at(poses[feed.seat].lapSeconds);
    return ghost ? [...cars, ghost] : cars;
  }

  close() {
    this.seat?.release(this.travelling);
    this.feed.close();
  }

  /** How fast the race's time is passing. */
  #speed() {
    const { live, race, frame, timeline } = this.feed;
    if (!live) return 0;
    if (this.isReplay) return frame.tick < timeline?.ticks ? this.replaySpeed : 0;
    return race.phase === "running" && !race.lockstep ? 1 : 0;
  }
}
