// Sparks from a car that touches a wall.

const LIFE_S = 0.5;
const PER_SECOND = 160;
const MOST = 200;
const COLOURS = ["#fff3b0", "#ffd23f", "#ff8a3d"];

export class Sparks {
  /** @type {{at: Triple, velocity: Triple, age: number, colour: string}[]} */
  #sparks = [];

  /** @param {DrawnCar} car @param {number} count */
  strike(car, count) {
    /** @param {number} size */
    const spread = (size) => (Math.random() - 0.5) * size;
    for (let n = 0; n < count && this.#sparks.length < MOST; n++) {
      this.#sparks.push({
        at: [car.x + spread(1.5), car.y + spread(1.5), car.z + 0.3],
        velocity: [
          Math.cos(car.angle) * car.speed * 0.7 + spread(16),
          Math.sin(car.angle) * car.speed * 0.7 + spread(16),
          2 + Math.random() * 5,
        ],
        age: 0,
        colour: COLOURS[n % COLOURS.length],
      });
    }
  }

  /** @param {Context} context @param {Camera} camera @param {DrawnCar[]} cars @param {number} seconds */
  draw(context, camera, cars, seconds) {
    for (const car of cars) {
      if (car.touching && car.speed > 2) this.strike(car, Math.round(seconds * PER_SECOND));
    }
    for (const spark of this.#sparks) spark.age += seconds;
    this.#sparks = this.#sparks.filter(({ age }) => age < LIFE_S);
    for (const { at, velocity, age, colour } of this.#sparks) {
      velocity[2] -= 20 * seconds;
      for (const axis of at.keys()) at[axis] += velocity[axis] * seconds;
      const seen = camera.project(...at);
      if (!seen) continue;
      const size = Math.min(Math.max(seen.scale * 0.2, 3), 9) * (1 - age / LIFE_S);
      context.fillStyle = colour;
      context.fillRect(seen.x, seen.y, size, size);
    }
  }
}
