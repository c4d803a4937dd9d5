"""What each connection is told that it may do now."""

from hotlap.race.plan import distinct
from hotlap.wire.api import ENDED
from hotlap.wire.party import Card, MemberInfo, Offer, PartyInfo
from hotlap.wire.stream import RaceUpdate
from hotlap_server.match.match import Match
from hotlap_server.party.challenge import next_challenge
from hotlap_server.party.live_party import Line, LiveParty
from hotlap_server.party.outcome import outcome
from hotlap_server.party.party import Member
from hotlap_server.party.wording import describe, listed
from hotlap_server.results.duel import duel_of

ELSEWHERE = Card(
    kind="notice",
    headline="You are driving elsewhere",
    detail="Another tab or device has taken your seat.",
    note="A second person on this computer needs a private window or another browser.",
    main=Offer(action="take_wheel", label="Drive here"),
)
RETIRES = "Your car retires from the race. What you have driven and recorded is kept."


def viewers_update(match: Match) -> RaceUpdate:
    info, card = match.info(), None
    if info.phase in ENDED:
        card = outcome(match, None)
    elif info.phase == "waiting" and match.people:
        join = Offer(action="join", label="Join the race") if info.joinable else None
        note = "" if join else "There is no seat left, so you watch."
        card = Card(kind="room", headline="On the grid", note=note, main=join)
    return RaceUpdate(race=info, card=card)


def drivers_update(live: LiveParty, line: Line) -> RaceUpdate:
    """It hands over the driver's news."""
    match, member = line.match, live.party.members.get(line.driver)
    car, person = match.car_of(line.driver), match.person(line.driver)
    update = viewers_update(match)
    update.known, update.seat, update.recording = True, car, bool(person and person.recorder.on)
    if member is None:
        if car is not None:
            update.card = outcome(match, car) if match.is_over_for(car) else None
        return update

    update.party, update.owner = _party_info(live, member), member is live.party.host
    if not line.has_wheel:
        update.card = ELSEWHERE
        return update
    update.news = list(member.news)
    member.news.clear()
    if (place := live.places[line.driver]) is not match:
        update.go_to, update.card = place.id, None
    elif member.place == "room":
        update.card = _room(live, member)
    elif member.place == "result":
        update.card = _after(live, member, match)
    else:
        update.card = _paused(live) if match.phase == "paused" else None
        if match.phase in ("running", "paused"):
            update.can_pause, update.leave_warning = len(match.people) == 1, RETIRES
    return update


def _party_info(live: LiveParty, you: Member) -> PartyInfo:
    party = live.party
    members = [
        MemberInfo(name=name, state=one.state, host=one is party.host, you=one is you)
        for one, name in zip(
            party.members.values(), distinct(m.name for m in party.members.values()), strict=True
        )
    ]
    members += [MemberInfo(name=name, state="left") for name in party.leavers.values()]
    return PartyInfo(
        id=live.id, members=members, settings=live.settings, open=not live.terms.single
    )


def _paused(live: LiveParty) -> Card:
    restart = [] if live.terms.single else [Offer(action="rematch", label="Restart")]
    resume = Offer(action="resume", label="Resume")
    return Card(kind="paused", headline="Paused", main=resume, others=restart)


def _room(live: LiveParty, member: Member) -> Card:
    party, card = live.party, Card(kind="room", headline="On the grid")
    awaited = [one for one in party.awaited if one is not member]
    if live.lost_guests:
        card.note, card.main = _without_guests(live, member)
    elif not member.ready:
        card.main = Offer(action="ready", label="Ready")
    else:
        names = listed([f"{one.name} ({one.state})" for one in awaited])
        card.note = f"Waiting for {names}." if awaited else "Waiting for someone to join."
        card.others.append(Offer(action="unready", label="Not ready"))
        if member is party.host:
            # Never the main thing, or a second press of Enter would leave a friend behind.
            absent = listed([one.name for one in awaited if one not in party.in_room])
            label = (
                f"Start without {absent}" if absent else "Start now" if awaited else "Race alone"
            )
            card.others.insert(0, Offer(action="start", label=label))
    card.others += _editing(live, member)
    return card


def _after(live: LiveParty, member: Member, match: Match) -> Card:
    car = match.car_of(member.driver)
    if car is None and match.phase not in ENDED:
        card = Card(kind="notice", headline="This race started without you")
    else:
        card = outcome(match, car)
    if not live.goes_on:
        return card

    alone, is_latest = len(live.places) == 1, match.conditions is live.latest.conditions
    label = "Rematch" if is_latest and card.kind == "result" else "Join the next race"
    card.main = Offer(
        action="rematch", label="Try again" if alone and card.kind == "notice" else label
    )
    if live.lost_guests:
        card.note, change = _without_guests(live, member)
        card.main = change or Offer(action="rematch", label="Wait for the next race")
    else:
        waiting = listed([one.name for one in live.party.in_room])
        notes = [f"Next: {describe(live.settings)}."] if live.settings and not is_latest else []
        card.note = " ".join(notes + [f"Waiting for you: {waiting}."] * bool(waiting))
        duel = duel_of(match.record.replay) if match.record.replay and card.laps_s else None
        if duel and is_latest and live.settings and member is live.party.host:
            card.others += filter(None, [next_challenge(live.settings, duel, live.tracks)])
    card.others += _editing(live, member)
    return card


def _editing(live: LiveParty, member: Member) -> list[Offer]:
    may = member is live.party.host and live.settings is not None
    return [Offer(action="change", label="Change the race")] if may else []


def _without_guests(live: LiveParty, member: Member) -> tuple[str, Offer | None]:
    """What to say while an opponent has left the server, and the host's way to go on."""
    lost, settings = live.lost_guests, live.settings
    note = f"{listed(lost)} {'has' if len(lost) == 1 else 'have'} left the server."
    if member is not live.party.host or settings is None:
        return f"{note} The host can change the race.", None
    rest = {
        "opponents": [one for one in settings.opponents if one.name not in lost],
        "pupil": None if settings.pupil in lost else settings.pupil,
    }
    label = f"Race without {listed(lost)}"
    return note, Offer(action="change", label=label, settings=settings.model_copy(update=rest))
