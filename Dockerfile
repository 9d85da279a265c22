FROM python:3.11-slim-bookworm

WORKDIR /srv/spectax
COPY pyproject.toml constraints.txt README.md ./
COPY app ./app
COPY migrations ./migrations
COPY static ./static
COPY templates ./templates
RUN python -m venv venv && venv/bin/pip install --no-cache-dir --use-pep517 -c constraints.txt .

RUN useradd --system --create-home --uid 10001 spectax
USER spectax
ENV PATH="/srv/spectax/venv/bin:$PATH"

EXPOSE 8000
# A full disk leaves the container healthy, so that nothing stops it from serving pages.
HEALTHCHECK --interval=15s --start-period=30s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz?writes=false', timeout=10)"]
CMD ["spectax", "serve", "--host", "0.0.0.0", "--workers", "2"]
