"""Questions that have dates, such as races."""

import numpy as np
import pandas as pd
import pytest

import credrank as cr

DAYS = ["2024-03-02", "2024-01-13", "2024-02-20"]
RACES = pd.DataFrame(
    [
        (race, day, name, place)
        for race, day in zip("xyz", DAYS, strict=True)
        for place, name in enumerate("abc", 1)
    ],
    columns=["race", "date", "driver", "position"],
)
READ = {"player": "driver", "question": "race", "score": "position", "better": "lower"}


def test_every_way_of_giving_them_agrees():
    wide = RACES.pivot(index=["race", "date"], columns="driver", values="position").reset_index()
    british = RACES.assign(date=pd.to_datetime(RACES["date"]).dt.strftime("%d/%m/%Y"))
    plain, side_table = RACES.drop(columns="date"), pd.DataFrame({"day": DAYS}, list("xyz"))
    found = [
        cr.read(RACES, **READ, date="date"),
        cr.read(british, **READ, date="date"),
        cr.read(RACES.astype({"date": "M8[s]"}), **READ, date="date"),
        cr.read(RACES, **READ | {"question": "date"}, date="date"),
        cr.read(wide, question="race", better="lower", date="date"),
        cr.read(plain, **READ, date=dict(zip("xyz", DAYS, strict=True))),
        cr.read(plain, **READ, metadata=side_table, date="day"),
        cr.read(cr.read(RACES, **READ), date="date"),
        cr.read(np.eye(3), layout="wide", date=np.array(DAYS, "M8[D]")),
        cr.fit(RACES, **READ, dynamic=True, draws=10).data,
    ]
    for data in found:
        assert data.dates.astype("M8[D]").astype(str).tolist() == DAYS
    assert cr.read(RACES, **READ).dates is None
    assert found[0].select(since="2024-02").questions == ("x", "z")


def test_the_updaters_play_them_in_date_order():
    races = RACES.assign(position=[1, 2, 3, 3, 2, 1, 3, 1, 2])
    dated, in_order = cr.read(races, **READ, date="date"), races.sort_values("date", kind="stable")
    pd.testing.assert_frame_equal(
        cr.elo(dated).summary(), cr.elo(cr.read(in_order, **READ)).summary()
    )


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (
            RACES.assign(date=["2024-01-01", *RACES["date"][1:]]),
            {"date": "date"},
            "'x' has two dates",
        ),
        (RACES.assign(date="soon"), {"date": "date"}, "not a date"),
        (RACES.drop(columns="date"), {"dynamic": True}, "no dates. Name their column"),
    ],
)
def test_errors_name_the_cause(table, options, message):
    with pytest.raises(cr.InputError, match=message):
        cr.fit(table, **READ, **options)


@pytest.mark.parametrize("option", ["date", "cluster"])
def test_a_column_of_rows_is_not_taken_for_labels_of_numbered_questions(option):
    races = RACES.assign(race=RACES["race"].map({"x": 1, "y": 2, "z": 3}))
    with pytest.raises(cr.InputError, match="a value for each row of the frame"):
        cr.read(races, **READ, **{option: races["date"]})


def test_a_blank_date_is_named():
    with pytest.raises(cr.InputError, match="'y' has no 'date'"):
        cr.fit(RACES.assign(date=RACES["date"].mask(RACES["race"] == "y")), **READ, dynamic=True)


def test_numbered_rounds_go_by_their_numbers():
    races = RACES.assign(race=RACES["race"].map({"x": 1, "y": 2, "z": 3})).drop(columns="date")
    fit = cr.fit(races, **READ, date="race", dynamic=True, draws=20)
    assert fit.data.select(since=2).questions == ("2", "3")
    assert "as of round 2;" in fit.at(date=2).notes[0]
