"""Reads what the command has worked out from a history: its runs, gates, curves and changes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from assay_reports.fields import Fields
from assay_reports.results import Device

TONES = {"pass": "good", "fail": "bad", "undecided": "partial"}


@dataclass
class Series:
    case: str
    places: list[int]  # indices into the card's runs
    seconds: list[float]


@dataclass
class Event:
    """A change in timings: a sudden step, or a gradual drift."""

    is_step: bool
    first: int  # index of the last run before the change
    last: int
    when: str
    environment: list[str]
    cases: list[dict[str, Any]]  # each with its id, old_s, new_s and ratio


@dataclass
class Card:
    index: int  # the card's index in the report, which sets its colour
    label: str
    name: str
    identity: str
    dates: list[str]
    upgrades: list[tuple[int, str]]  # the first run of each later driver, and its version
    series: list[Series]
    short_series: int  # how many have too few runs to search for steps
    events: list[Event]


@dataclass
class Gate:
    """The verdict on a card's latest run."""

    tone: str
    summary: str
    about: str
    problems: list[str]
    notes: list[str]
    environment: list[str]
    sections: list[dict[str, Any]]


@dataclass
class History:
    name: str
    runs: list[dict[str, Any]]
    gates: list[Gate]
    cards: list[Card]


def _environment(holder: Fields) -> list[str]:
    return [
        f"{each.text('device')} {each.text('what')}: "
        f"{each.text('old') or '(none)'} → {each.text('new') or '(none)'}".lstrip()
        for each in holder.children("environment")
    ]


def _event(event: Fields, places: dict[float, int]) -> Event:
    is_step = event.text("type") == "step"
    when = f"run {event.number('run'):.0f}, {event.text('started')[:10]}"
    since = f"run {event.number('from_run'):.0f}, {event.text('from_started')[:10]}"
    return Event(
        is_step=is_step,
        first=places[event.number("from_run")],
        last=places[event.number("run")],
        when=f"Step at {when}" if is_step else f"Drift from about {since}, to {when}",
        environment=_environment(event),
        cases=event.values["cases"],
    )


def _upgrades(runs: list[Fields]) -> list[tuple[int, str]]:
    """Finds driver changes per host, since a testbed's machines may have different drivers."""
    latest: dict[str, str] = {}
    found = []
    for place, run in enumerate(runs):
        host, driver = run.text("host"), run.text("driver")
        if driver != latest.get(host, runs[max(place - 1, 0)].text("driver")):
            found.append((place, driver))
        latest[host] = driver
    return found


def _card(card: Fields, curves: Fields, known: list[tuple[str, str, str]]) -> Card:
    runs = curves.children("runs")
    places = {run.number("run"): place for place, run in reversed([*enumerate(runs)])}
    host = runs[-1].text("host")
    key = host, card.text("device"), card.text("name")
    if key not in known:
        known.append(key)
    return Card(
        index=known.index(key),
        label=f"{host} {card.text('device')}",
        name=card.text("name"),
        identity=card.text("identity"),
        dates=[run.text("started")[:10] for run in runs],
        upgrades=_upgrades(runs),
        series=[Series(s["id"], s["places"], s["seconds"]) for s in curves.values["series"]],
        short_series=int(card.number("short_series_count")),
        events=[_event(event, places) for event in card.children("events")],
    )


def _gate(gate: Fields) -> Gate:
    new = gate.child("new")
    return Gate(
        tone=TONES[gate.text("verdict")],
        summary=gate.text("summary"),
        about=f"{new.text('name')} on {new.text('host')}, {new.text('started')}",
        problems=gate.texts("problems"),
        notes=gate.texts("notes"),
        environment=_environment(gate),
        sections=gate.values["sections"],
    )


def read_histories(views: list[Fields], devices: list[Device]) -> list[History]:
    """A card that is also among the devices gets the same colour."""
    known = [(device.host, device.id, device.name) for device in devices]
    return [
        History(
            name=view.text("name"),
            runs=view.values["runs"],
            gates=[_gate(gate) for gate in view.children("gates")],
            cards=[
                _card(*pair, known) for pair in zip(view.children("cards"), view.children("curves"))
            ],
        )
        for view in views
    ]
