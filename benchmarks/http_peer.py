"""The service that a user would write instead: FastAPI, `list[float]` and SciPy."""

from fastapi import FastAPI
from pydantic import BaseModel
from scipy import stats

app = FastAPI()


class Request(BaseModel):
    model: str
    observations: list[float]


@app.get("/healthz")
async def health():
    return {"status": "ok"}


@app.post("/v1/fit")
def fit(request: Request):
    family, fixed = {"weibull": (stats.weibull_min, {"floc": 0}), "normal": (stats.norm, {})}[request.model]
    estimate = [float(value) for value in family.fit(request.observations, **fixed)]
    return {"estimate": estimate, "log_likelihood": float(family.logpdf(request.observations, *estimate).sum())}
