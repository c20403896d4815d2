# JupyterHub itself, which starts a container for each learner.
# The build context is the top of the checkout.
ARG BASE_IMAGE=debian:13-slim
FROM ${BASE_IMAGE} AS system

RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        ca-certificates curl node-configurable-http-proxy python3-venv \
    && rm -rf /var/lib/apt/lists/*
ENV LANG=C.UTF-8 PATH=/opt/venv/bin:$PATH \
    PIP_NO_CACHE_DIR=1 PIP_CERT=/etc/ssl/certs/ca-certificates.crt

# A stage of its own, or the image's history would show a password in PIP_INDEX_URL.
FROM system AS packages
ARG PIP_INDEX_URL
COPY requirements/hub.txt /opt/venv/
RUN python3 -m venv /opt/venv && pip install --require-hashes -r /opt/venv/hub.txt

FROM system
COPY --from=packages /opt/venv /opt/venv

COPY hub/accounts.py hub/authenticator.py hub/jupyterhub_config.py hub/settings.py /opt/hub/
RUN chmod 755 /opt/hub/accounts.py && ln -s /opt/hub/accounts.py /usr/local/bin/accounts
ENV PYTHONPATH=/opt/hub

# The accounts, the Hub's database and its cookie secret are kept here.
WORKDIR /srv/hub
CMD ["jupyterhub", "--config", "/opt/hub/jupyterhub_config.py"]
