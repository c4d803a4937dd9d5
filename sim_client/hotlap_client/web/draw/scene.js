// Paints a race from behind a car or from above, with what is further away first.

import { ChaseCamera, MapCamera } from "./cameras.js";
import { drawCar } from "./car.js";
import { drawHaze, drawLandscape, GRASS } from "./landscape.js";
import { clamp, mix } from "./maths.js";
import { NameTags } from "./name_tags.js";
import { PAPER } from "./palette.js";
import { drawRays } from "./rays.js";
import { Road } from "./road.js";
import { plantScenery } from "./scenery.js";
import { Sparks } from "./sparks.js";
import { strokeLine } from "./track_map.js";

const TAG_RANGE_M = 220;
const FEW_CARS = 5;
const LOWEST_TAG = 0.78; // of the height: a car further down is slipping out of the picture
const SMALLEST_RADIUS_PX = 7.5; // of a car in the whole-track view
const SEE_THROUGH_M = [14, 42]; // a deck fades over this distance for a driver who goes under it

export class Scene {
  sparks = new Sparks();
  /** @type {Camera | null} */
  camera = null; // of the latest picture
  #chase = new ChaseCamera();
  #tags = new NameTags();
  /** @type {{key?: string, camera?: MapCamera, picture?: HTMLCanvasElement}} */
  #map = {};

  /** @param {Surface} surface @param {Course} course @param {Setting} setting */
  constructor(surface, course, setting) {
    this.surface = surface;
    this.course = course;
    this.setting = setting;
    this.road = new Road(course);
    this.scenery = plantScenery(course);
  }

  /** Makes the chase camera jump to its car instead of swinging round. */
  cut() {
    this.#chase.yaw = null;
  }

  /**
   * `view` has the cars, the one that is followed, the seconds since the last, and the choices.
   * @param {View} view
   */
  draw(view) {
    const context = this.surface.begin({ clear: false });
    if (!context) return;
    if (view.wholeTrack) this.#drawFromAbove(context, view);
    else this.#drawFromBehind(context, view);
    this.sparks.draw(context, this.camera, view.cars, view.seconds);
    this.#drawTags(context, view);
  }

  /** @param {Context} context @param {View} view */
  #drawFromBehind(context, view) {
    const { cars, followed, seconds, rays } = view;
    const [{ width, height }, radius] = [this.surface, this.setting.car.radius_m];
    const camera = this.#chase;
    this.camera = camera;
    camera.follow(followed, { width, height, seconds, radius, wide: rays, lifted: view.lifted });
    drawLandscape(context, camera);
    this.road.drawGround(context, camera);
    drawHaze(context, camera);

    /** @type {Thing[]} */
    const bodies = cars.map((car) => ({
      ...{ x: car.x, y: car.y, z: car.z, reach: 3 * radius },
      // Among ghosts on one spot, the followed car is the one on top.
      forward: car === followed && !view.contact ? 3 * radius : 0,
      draw: () => {
        if (car === followed && rays) this.#drawRays(context, view);
        drawCar(context, camera, car, radius);
      },
    }));
    const things = [...this.scenery, ...bodies]
      .filter(({ x, y, reach }) => camera.sees(x, y, reach))
      .map((thing) => ({
        thing,
        depth: camera.depth(thing.x, thing.y) - (thing.forward ?? 0),
        hidden: !thing.z && this.road.hides(camera, thing),
      }))
      .sort((a, b) => b.depth - a.depth);
    for (const { thing, hidden } of things) if (hidden) thing.draw(context, camera);
    this.road.drawBridges(context, camera, this.#deckOpacity(followed));
    for (const { thing, hidden } of things) if (!hidden) thing.draw(context, camera);
  }

  /** @param {DrawnCar} car */
  #deckOpacity({ station }) {
    const [near, far] = SEE_THROUGH_M;
    const away = Math.min(...this.course.bridges.map(({ under }) => this.course.apart(station, under)));
    return mix(0.3, 1, clamp((away - near) / (far - near), 0, 1));
  }

  /** @param {Context} context @param {View} view */
  #drawFromAbove(context, view) {
    const { cars, followed, clearArea } = view;
    const key = this.surface.shape + JSON.stringify(clearArea);
    if (this.#map.key !== key) this.#map = { key, ...this.#keepMap(clearArea) };
    const { camera } = this.#map;
    this.camera = camera;
    const size = Math.max(this.setting.car.radius_m, SMALLEST_RADIUS_PX / camera.scale);
    this.surface.paste(this.#map.picture);
    if (view.rays) this.#drawRays(context, view);
    for (const car of [...cars.filter((other) => other !== followed), followed]) {
      const beneath = this.course.bridges.some((b) => this.course.apart(car.station, b.under) < b.span / 2);
      drawCar(context, camera, beneath ? { ...car, opacity: 0.35 } : car, size);
    }
  }

  /** @param {Area} area */
  #keepMap(area) {
    const { sections } = this.course;
    const camera = new MapCamera(this.course.extent, area);
    const picture = this.surface.keep((context) => {
      context.fillStyle = GRASS;
      context.fillRect(0, 0, this.surface.width + 1, this.surface.height + 1);
      for (const thing of this.scenery) thing.drawFromAbove?.(context, camera);
      // On a long circuit the road alone would be a hair.
      strokeLine(context, camera, sections, PAPER, 10);
      strokeLine(context, camera, sections, "#464b56", 7);
      if (sections[0].width * camera.scale > 7) this.road.drawGround(context, camera);
      for (const { over, span } of this.course.bridges) {
        const [first, reach] = [this.course.indexAt(over), Math.ceil(Math.max(span, 12 / camera.scale) / 2.5)];
        const deck = Array.from({ length: 2 * reach }, (_, n) => this.course.section(first - reach + n));
        const width = Math.max(deck[0].width * camera.scale, 7);
        for (const [colour, more] of Object.entries({ "#0005": 12, [PAPER]: 4, "#464b56": 0 })) {
          strokeLine(context, camera, deck, colour, width + more, { closed: false });
        }
      }
      if (sections[0].width * camera.scale > 7) this.road.drawBridges(context, camera);
      else
        strokeLine(
          context,
          camera,
          this.course.startLine.map(([x, y]) => ({ x, y })),
          PAPER,
          4,
        );
    });
    return { camera, picture };
  }

  /** @param {Context} context @param {View} view */
  #drawRays(context, { followed, wholeTrack }) {
    drawRays(context, this.camera, followed, this.setting.sensors, { labels: !wholeTrack });
  }

  /** @param {Context} context @param {View} view */
  #drawTags(context, { cars, followed, seconds, wholeTrack, untagged }) {
    const { camera, surface, setting } = this;
    const tags = [];
    /** @param {DrawnCar} car */
    const away = (car) => (car === followed ? -1 : Math.hypot(car.x - followed.x, car.y - followed.y));
    // In a crowd the nearest come first, since not all get a tag. Among a few, none changes places.
    const order = cars.toSorted((a, b) =>
      cars.length > FEW_CARS ? away(a) - away(b) : Number(b === followed) - Number(a === followed),
    );
    for (const car of order) {
      if (car === untagged || !camera.sees(car.x, car.y, 0)) continue;
      if (camera.depth(car.x, car.y) > TAG_RANGE_M) continue;
      const { x, y } = camera.project(car.x, car.y, car.z + 1.9 * setting.car.radius_m);
      if (wholeTrack || y < surface.height * LOWEST_TAG) tags.push({ car, x, y: wholeTrack ? y - 10 : y });
    }
    this.#tags.draw(context, tags, { width: surface.width, seconds });
  }
}
