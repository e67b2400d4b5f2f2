"""What every error looks like."""


def problem(response, status, code):
    """The body of `response`, which must be this problem."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    body = response.json()
    assert (body["status"], body["code"]) == (status, code), body
    assert body["detail"]
    return body


def pointers(body):
    return [fault["pointer"] for fault in body["errors"]]
