"""JupyterHub with one container and one volume for each learner. compose.yaml sets the rest."""

import os
import secrets
import sys

import accounts
import settings
from traitlets.config import get_config

CLASS = os.environ["CLASS_NAME"]
LIMITS = settings.read(os.environ)

c = get_config()
c.JupyterHub.public_url = os.environ["HUB_URL"]  # links to a learner's Airflow are made from it
c.JupyterHub.hub_ip = "0.0.0.0"  # inside this container; only the proxy's port is published
c.JupyterHub.hub_connect_ip = "hub"

c.JupyterHub.authenticator_class = "authenticator.AccountsAuthenticator"
c.Authenticator.allow_all = True  # all whose password is right: the accounts are the class list

# Lets the `accounts` command log a learner out.
token = secrets.token_hex(32)
accounts.TOKEN_FILE.touch(mode=0o600)
accounts.TOKEN_FILE.write_text(token)
c.JupyterHub.services = [{"name": "accounts", "api_token": token}]
c.JupyterHub.load_roles = [
    {"name": "accounts", "services": ["accounts"], "scopes": ["delete:servers", "delete:users"]}
]

c.JupyterHub.spawner_class = "docker"
c.DockerSpawner.image = f"{CLASS}-learner"
c.DockerSpawner.pull_policy = "never"
c.DockerSpawner.network_name = f"{CLASS}_default"
c.DockerSpawner.use_internal_ip = True
c.DockerSpawner.name_template = CLASS + "-user-{raw_username}"
c.DockerSpawner.volumes = {accounts.volume_of("{raw_username}"): "/home/learner"}
c.DockerSpawner.remove = True  # so each start takes the newest image; the volume stays
c.DockerSpawner.mem_limit = LIMITS.memory
if LIMITS.cpus:
    c.DockerSpawner.cpu_limit = LIMITS.cpus
c.DockerSpawner.extra_host_config = {
    "memswap_limit": LIMITS.memory,  # no swap on top
    "pids_limit": 1024,
    "cap_drop": ["ALL"],
    "security_opt": ["no-new-privileges"],
}
# A whole class logs in within the same minute.
c.Spawner.start_timeout = c.Spawner.http_timeout = 300

if LIMITS.idle_seconds:
    # The Hub hears of activity from its proxy and from each server, by default every 5 minutes.
    # Unless that is well within the timeout, it stops servers that are in use.
    interval = min(60, LIMITS.idle_seconds // 6)
    c.JupyterHub.last_activity_interval = interval
    c.Spawner.environment = {"JUPYTERHUB_ACTIVITY_INTERVAL": str(interval)}
    culler = [sys.executable, "-m", "jupyterhub_idle_culler"]
    culler += [f"--timeout={LIMITS.idle_seconds}", f"--cull-every={interval}"]
    c.JupyterHub.services.append({"name": "idle-culler", "command": culler})
    # It can see and stop servers. It cannot enter one, start one or delete a user.
    scopes = ["list:users", "read:users:activity", "read:servers", "delete:servers"]
    c.JupyterHub.load_roles.append(
        {"name": "idle-culler", "services": ["idle-culler"], "scopes": scopes}
    )
