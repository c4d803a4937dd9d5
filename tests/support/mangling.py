"""Sound JSON with one part of it gone wrong, which gets further into a reader than noise does."""

from hypothesis import strategies as st

ODD_VALUES = st.sampled_from(
    [
        *(None, True, [], {}, [[]], [0], {"0": 0}, {"99": -1}),
        *(0, -1, 1, 7, 0.5, 1e-9, 10**6, 2**63, 10**30, 1e308, float("nan"), float("-inf")),
        *("", " ", "x" * 500, "\x00", "\ud800", "../..", "' OR 1=1 --", "<b>", "1"),
    ]
)


@st.composite
def mangled(draw, value, replacements=ODD_VALUES):
    if not (isinstance(value, dict | list) and value) or draw(st.integers(0, 9)) == 9:
        return draw(replacements)
    value = value.copy()
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    if draw(st.integers(0, 9)) == 9:
        del value[key]
    else:
        value[key] = draw(mangled(value[key], replacements))
    return value
