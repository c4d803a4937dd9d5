// The time spent at one race or replay: its feed, perhaps a seat, and the cars as they are drawn.

import { Course } from "../draw/course.js";
import { clamp } from "../draw/maths.js";
import { carColour } from "../draw/palette.js";
import { tickets } from "../memory.js";
import { Feed } from "./feed.js";
import { Ghost } from "./ghost.js";
import { Seat } from "./seat.js";

const CLEAR_RADII = 6; // a car that is nearer than this to the followed one is seen through

export class Visit {
  /** @type {Course | null} */
  course = null;
  /** @type {Seat | null} */
  seat = null;
  /** @type {Ghost | null} */
  ghost = null;
  replaySpeed = 1;
  /** @type {number | null} */
  #chosen = null; // the car that the viewer picked

  /**
   * Without `controls` it only watches, as the lobby's backdrop does.
   * @param {string} kind @param {string} id @param {Controls | null} controls
   */
  constructor(kind, id, controls) {
    const feed = new Feed(kind, id);
    this.feed = feed;
    const ticket = controls && kind === "race" && tickets.get(id);
    if (ticket) this.seat = new Seat(feed, ticket, controls);
    feed.on("hello", () => (this.course ??= new Course(feed.hello)));
    if (kind === "replay") feed.on("open", () => feed.frame && this.seek(feed.frame.tick));
  }

  get isReplay() {
    return this.feed.kind === "replay";
  }

  /** The index of the car that the camera and the instruments follow. */
  get followed() {
    const { frame, race, seat } = this.feed;
    if (this.#chosen !== null && this.#chosen < frame.cars.length) return this.#chosen;
    if (seat !== null) return seat;
    const racing = [...race.cars.keys()].filter((car) => frame.cars[car].status === "running");
    const person = race.cars.findIndex((car) => car.human);
    if (person >= 0 && (this.isReplay || racing.includes(person))) return person;
    return this.isReplay ? 0 : (racing[0] ?? 0);
  }

  /** @param {number} car */
  follow(car) {
    this.#chosen = car % this.feed.race.cars.length;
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
        name: feed.race.cars[index].name,
        number: index + 1,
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
    if (!mine || this.seat.done) return cars;
    if (this.#speed()) {
      const { steering, turn } = this.seat.wheel.anticipate(mine, parameters);
      Object.assign(mine, { steering, angle: mine.angle + turn });
    }
    if (this.seat.ghost) this.ghost ??= new Ghost(this.seat.ghost, course);
    const ghost = this.ghost?.at(poses[feed.seat].lapSeconds);
    return ghost ? [...cars, ghost] : cars;
  }

  close() {
    this.seat?.leave();
    this.feed.close();
  }

  /** How fast the race's time is passing. */
  #speed() {
    const { link, race, frame, timeline } = this.feed;
    if (link !== "open") return 0;
    if (this.isReplay) return frame.tick < timeline?.ticks ? this.replaySpeed : 0;
    return race.phase === "running" && !race.lockstep ? 1 : 0;
  }
}
