// After a race against models, the next rung of the ladder: up after a win, down after a loss.

export const PACES = ["easy", "medium", "full"];

/**
 * A label and a match request; null if the race was not of that kind, or there is no such rung.
 * @param {MatchRequest | undefined} request @param {CarFrame} car @param {TrackInfo[]} tracks
 */
export function nextChallenge(request, car, tracks) {
  if (!request?.opponents.length || request.pupil || car.status !== "finished") return null;
  const won = car.position === 1;
  const quickest = Math.max(...request.opponents.map(({ pace }) => PACES.indexOf(pace)));
  const pace = PACES[quickest + (won ? 1 : -1)];
  if (pace) {
    const opponents = request.opponents.map((opponent) => ({ ...opponent, pace }));
    return { label: `Try ${pace} pace`, request: { ...request, opponents } };
  }
  const next = tracks[tracks.findIndex(({ name }) => name === request.track) + 1];
  if (!won || !next) return null;
  return { label: `Next track: ${next.name}`, request: { ...request, track: next.name } };
}
