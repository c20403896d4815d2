# JupyterHub for a class on one machine; docs/hub.md has the steps.
name: airflow-class

x-build-args: &build-args
  BASE_IMAGE: ${LAB_BASE_IMAGE:-debian:13-slim}
  PIP_INDEX_URL:

services:
  hub:
    build: {context: .., dockerfile: hub/Dockerfile, args: *build-args}
    init: true
    restart: unless-stopped
    stop_grace_period: 2m # the Hub stops the learners' containers first
    ports:
      - 127.0.0.1:${HUB_PORT:-8000}:8000
    environment:
      HUB_URL: ${HUB_URL:-http://127.0.0.1:${HUB_PORT:-8000}}
      CLASS_NAME: ${COMPOSE_PROJECT_NAME}
      LEARNER_MEMORY: ${LEARNER_MEMORY:-2560M}
      LEARNER_CPUS: ${LEARNER_CPUS:-2}
      LEARNER_IDLE_MINUTES: ${LEARNER_IDLE_MINUTES:-120}
    volumes:
      - hub:/srv/hub
      - /var/run/docker.sock:/var/run/docker.sock
    healthcheck:
      test: [CMD, curl, --fail, --silent, --noproxy, "*", http://127.0.0.1:8000/hub/health]
      interval: 5s
      start_period: 1m

  # Here only to be built. The Hub starts one container of it for each learner.
  learner:
    build: {context: .., dockerfile: hub/learner/Dockerfile, args: *build-args}
    image: ${COMPOSE_PROJECT_NAME}-learner
    deploy: {replicas: 0}

volumes:
  hub:
