"""The party's state machine, with made-up times."""

import pytest

from hotlap_server.party.party import AWAY_S, FIRST_ARRIVAL_S, HOST_AWAY_S, Party


def party_of(*names, expects_company=False):
    party = Party(expects_company=expects_company)
    for name in names:
        party.join(name, name, 0)
    party.note_presence(names, 0)
    return party


def due(party):
    return [member.name for member in party.due()]


def test_one_who_asked_for_no_company_starts_when_ready():
    party = party_of("Ann")
    assert due(party) == []
    party.set_ready("Ann", True)
    assert due(party) == ["Ann"]


@pytest.mark.parametrize("friend_came", [False, True])
def test_one_who_expects_company_starts_alone_only_by_saying_so(friend_came):
    party = party_of("Ann", *["Bo"] * friend_came, expects_company=not friend_came)
    party.set_ready("Ann", True)
    if friend_came:
        party.leave("Bo", 1)
        assert party.members["Ann"].news[-1] == "Bo has left"
    assert due(party) == []
    party.begin(party.hurry("Ann"))
    party.enter_room("Ann")
    party.set_ready("Ann", True)
    assert due(party) == ["Ann"]


def test_the_host_passes_on_and_a_sleeper_gets_it_back():
    party = party_of("Ann", "Bo", "Cy")
    party.note_presence(["Bo", "Cy"], 0)
    party.note_presence(["Bo", "Cy"], HOST_AWAY_S)
    assert party.host.name == "Ann" and party.hurry("Bo") == []
    party.note_presence(["Bo", "Cy"], HOST_AWAY_S + 1)
    assert party.host.name == "Bo" and len(party.hurry("Bo")) == 2
    party.note_presence(["Ann", "Bo", "Cy"], 600)
    assert party.host.name == "Ann"
    party.leave("Ann", 601)
    assert [m.news[-1] for m in party.members.values()] == [
        "You are the host now",
        "Bo is the host now",
    ]


def test_an_absent_member_holds_up_one_start_and_is_dropped_much_later():
    party = party_of("Ann", "Bo", "Cy")
    party.join("Di", "Di", 0)
    party.note_presence(["Ann", "Bo"], 0)
    for again in (False, True):
        for name in ("Ann", "Bo"):
            party.enter_room(name)
            party.set_ready(name, True)
        assert due(party) == ["Ann", "Bo"] * again
        party.begin(party.hurry("Ann"))
    assert "without you" in party.members["Cy"].news[-1]
    overdue = [[m.name for m in party.overdue(at)] for at in (FIRST_ARRIVAL_S, AWAY_S, AWAY_S + 1)]
    assert overdue == [[], ["Di"], ["Cy", "Di"]]
