# From the repository's root: docker build -f cluster/Dockerfile -t distql .
FROM python:3.11-slim

# KubeRay's health checks call wget.
RUN apt-get update && apt-get install -y --no-install-recommends wget && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml README.md /source/
COPY distql /source/distql
COPY configs /source/configs
RUN pip install --no-cache-dir "/source[cluster]" "ray==2.61.0"

# Notice a node that is cut off in about 10 s rather than a minute.
ENV RAY_health_check_period_ms=1000 \
    RAY_health_check_timeout_ms=2000 \
    RAY_health_check_failure_threshold=3

RUN useradd --create-home distql
USER distql
WORKDIR /home/distql
COPY --chown=distql configs configs
