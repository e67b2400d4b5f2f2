ARG BASE=python:3.11-slim

FROM ${BASE} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
RUN python3 -m venv /opt/thetahat
WORKDIR /source
COPY pyproject.toml requirements.lock README.md LICENSE ./
COPY service service
RUN /opt/thetahat/bin/pip install --constraint requirements.lock .

FROM ${BASE}
RUN /usr/sbin/useradd --uid 10001 --user-group --no-create-home --shell /usr/sbin/nologin thetahat
COPY --from=build /opt/thetahat /opt/thetahat
# Only /tmp is written to, so the root file system can be read-only.
ENV PATH=/opt/thetahat/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    MPLCONFIGDIR=/tmp/matplotlib \
    THETAHAT_HOST=0.0.0.0 \
    THETAHAT_PORT=8000
# Numeric, so that Kubernetes can verify runAsNonRoot.
USER 10001:10001
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=10s \
    CMD ["python", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['THETAHAT_PORT']), timeout=4); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
CMD ["thetahat", "serve"]
