"""From a link to a place in a race: a new match, a seat in someone else's, or a view of one."""

from dataclasses import replace

from hotlap.errors import HotlapError
from hotlap.wire.address import Address
from hotlap.wire.api import MatchRequest, SeatRequest
from hotlap.wire.client import Client


async def enter(link: Address, wish: MatchRequest, *, watch: bool) -> tuple[Address, str]:
    """Returns the race with the token of a seat, if any, and the server's address for friends.

    `wish` is for a link that names no race. If its track is empty, the server's first is taken.
    """
    async with Client(link) as client:
        lobby = await client.lobby()
        invite = lobby.invite_url or link.http
        if link.race is None and watch:
            if lobby.featured is None:
                raise HotlapError(f"{link.http} has no race that is always on; ask for a link")
            return Address(link.http, lobby.featured), invite
        if link.race is None:
            track = wish.track or (await client.tracks())[0].name
            ticket = await client.create(wish.model_copy(update={"track": track}))
            return Address(link.http, ticket.race, ticket.token), invite

        race = await client.race(link.race)
        if watch:
            return replace(link, token=None), invite
        if link.token is None and race.joinable and wish.driver is not None:
            ticket = await client.join(link.race, SeatRequest(driver=wish.driver))
            return replace(link, token=ticket.token), invite
        return link, invite
