"""From a link to a place in a race: a new party, a seat in someone else's, or a view of a race."""

from dataclasses import replace

from hotlap.errors import HotlapError
from hotlap.wire.address import Address
from hotlap.wire.api import MatchRequest, SeatRequest
from hotlap.wire.client import Client
from hotlap_client.identity import own_key


async def enter(
    link: Address, wish: MatchRequest, *, watch: bool, keep_name: bool = False
) -> tuple[Address, str]:
    """Returns the race, with the key and party of a seat if any, and the server's for friends.

    `wish` is for a link that names no race. If its track is empty, the server's first is taken.
    With `keep_name`, the link of a driver brings the name that the server knows them by.
    """
    async with Client(link) as client:
        lobby = await client.lobby()
        invite = lobby.invite_url or link.http
        if watch:
            race = (await client.invitation(link.party)).race if link.party else link.race
            if (race := race or lobby.featured) is None:
                raise HotlapError(f"{link.http} has no race that is always on; ask for a link")
            return Address(link.http, (await client.race(race)).id), invite
        if link.race and link.token:
            return Address(link.http, (await client.race(link.race)).id, link.token), invite

        name = str(wish.driver)
        key = link.driver or own_key(link.http, name)
        known = await client.driver(key)
        seat = SeatRequest(driver=(link.driver and keep_name and known.name) or name, key=key)
        if link.party:
            race = (await client.join_party(link.party, seat)).race
        elif link.race is None:
            track = wish.track or (await client.tracks())[0].name
            request = wish.model_copy(update={"track": track, **dict(seat)})
            race = (await client.create(request)).race
        elif known.party and (await client.invitation(known.party, key)).race == link.race:
            race = link.race
        elif (await client.race(link.race)).joinable:
            race = (await client.join(link.race, seat)).race
        else:
            return replace(link, driver=None), invite
        return Address(link.http, race, key, (await client.driver(key)).party), invite
