# From the repository's root: docker build -f docker/Dockerfile -t photodesk .
FROM python:3.11-slim-bookworm AS build
WORKDIR /source
RUN python -m venv /opt/photodesk
ENV PATH=/opt/photodesk/bin:$PATH
# The requirements first, so that a change of code does not install them again.
COPY requirements.txt constraints.txt ./
RUN pip install --no-cache-dir --constraint constraints.txt --requirement requirements.txt
COPY . ./
RUN pip install --no-cache-dir . \
    && PHOTODESK_HOME=/tmp/home PHOTODESK_CACHE=/opt/photodesk/networks photodesk weights \
    && chmod -R a+rX /opt/photodesk/networks

FROM python:3.11-slim-bookworm
# Debian withdraws a version when it patches it, so a pin would break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends tesseract-ocr \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home photodesk \
    && install --directory --owner=photodesk --group=photodesk --mode=700 /data
COPY --from=build /opt/photodesk /opt/photodesk
ENV PATH=/opt/photodesk/bin:$PATH \
    PHOTODESK_HOME=/data \
    PHOTODESK_CACHE=/opt/photodesk/networks \
    PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
CMD ["photodesk", "start", "--host", "0.0.0.0"]
