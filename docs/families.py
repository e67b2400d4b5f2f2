"""Writes families.md from the registry.

python -m docs.families
"""

from pathlib import Path

import thetahat

_TEMPLATE = """# Families

<!-- Written by `python -m docs.families`. Edit the families or that script, not this page. -->

`GET /v1/models` has the same facts, with each density and closed-form estimator. For a family that is not here, send
[your own density](requests.md#your-own-density).

Every family takes `weights` and can be fitted by group. A family of one number also takes censoring, truncation,
`fixed` and `quantiles`, and all but {no_covariates} take `covariates`. "Coefficients" names what
covariates act on; where it is empty, `regress` must choose. All but {no_mixture} can be mixed.

{tables}
## In SciPy and R

The arguments are in terms of the parameters above. The SciPy names are in `scipy.stats`.

{equivalents}"""


def _code(text):
    return f"`{text}`" if text else ""


def _table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |\n" for line in lines)


def _kind(model):
    if "censoring" not in model.composes_with:
        return "Labels and vectors"
    return "Counts" if model.discrete else "Continuous"


def _row(model):
    notes = ["Takes `exposure`."] * ("exposure" in model.composes_with)
    notes += [f"Can end at its limit, {' or '.join(map(_code, model.limits))}."] * bool(model.limits)
    parameters = ", ".join(_code(parameter.name) for parameter in model.parameters)
    return [
        _code(model.name),
        parameters,
        model.support,
        _code(model.coefficient),
        " ".join([model.description, *notes]),
    ]


def page():
    models = thetahat.models()

    def without(feature):
        lacking = (m for m in models if "censoring" in m.composes_with and feature not in m.composes_with)
        return " and ".join(_code(model.name) for model in lacking)

    header = ["family", "parameters", "observations", "coefficients", "for"]
    tables = [
        f"## {kind}\n\n{_table(header, [_row(model) for model in models if _kind(model) == kind])}"
        for kind in ("Continuous", "Counts", "Labels and vectors")
    ]
    equivalents = [[_code(model.name), _code(model.scipy), _code(model.r)] for model in models]
    return _TEMPLATE.format(
        no_covariates=without("covariates"),
        no_mixture=without("mixture"),
        tables="\n".join(tables),
        equivalents=_table(["family", "SciPy", "R"], equivalents),
    )


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(page())
