// Once the page has settled: the box of each of the parts and of the car, and the controls that cannot be pressed.
export async function look(stage, feed, parts, controls) {
  await new Promise((drawn) => setTimeout(() => requestAnimationFrame(drawn), 220));
  const shown = (selector) => [...document.querySelectorAll(selector)].filter((e) => e.offsetParent !== null);
  const name = (element) => element.id || element.ariaLabel || element.textContent;
  const boxes = shown(parts).map((e) => [name(e), e.getBoundingClientRect().toJSON()]);

  const { x, y, z, angle } = stage.drawn.followed;
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)].map((part) => part * feed.hello.setting.car.radius_m);
  const corner = (ahead, left) =>
    stage.drawn.camera.project(x + ahead * cos - left * sin, y + ahead * sin + left * cos, z + (ahead > 0 ? 0.6 : 0));
  const corners = [-1.7, 1.7].flatMap((ahead) => [corner(ahead, -1), corner(ahead, 1)]);
  const [xs, ys] = [corners.map((corner) => corner.x), corners.map((corner) => corner.y)];
  boxes.push(["car", { left: Math.min(...xs), right: Math.max(...xs), top: Math.min(...ys), bottom: Math.max(...ys) }]);

  const unreachable = shown(controls).filter((control) => {
    const { left, top, right, bottom } = control.getBoundingClientRect();
    const inside = left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight;
    const whole = control.scrollWidth <= control.clientWidth + 1 || control.matches("input");
    return !(inside && whole && control.contains(document.elementFromPoint((left + right) / 2, (top + bottom) / 2)));
  });
  return [boxes, unreachable.map(name)];
}
