# The lab deployment. It needs two passwords in a file called .env: see docs/administration.md.
name: hebblab

x-hebblab: &hebblab
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  env_file:
    - path: lab.env # optional: any other HEBBLAB_ settings
      required: false
  environment:
    HEBBLAB_DATABASE_URL: postgresql://hebblab:${POSTGRES_PASSWORD:?set it in .env}@postgres/hebblab
    HEBBLAB_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis/0
    HEBBLAB_PLUGINS_DIR: /home/hebblab/plugins
  volumes:
    - kernels:/home/hebblab/.cache
    - plugins:/home/hebblab/plugins
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

services:
  api:
    <<: *hebblab
    command: [hebblab, api, --host, 0.0.0.0]
    ports:
      - ${HEBBLAB_PUBLISH:-127.0.0.1:8642}:8642
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8642/healthz')"]
      interval: 10s
      start_period: 60s

  worker: # docker compose up --scale worker=4
    <<: *hebblab
    command: [hebblab, worker, --workers, "${HEBBLAB_WORKERS:-2}"]
    stop_grace_period: 60s
    healthcheck:
      test: [CMD, hebblab, worker, --check]
      interval: 30s
      start_period: 60s

  migrate:
    <<: *hebblab
    command: [hebblab, migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  postgres:
    image: postgres:17
    user: postgres
    restart: unless-stopped
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: hebblab
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, hebblab]
      interval: 5s
      start_period: 60s

  redis: # it holds only tickets, which are sent again if they are lost
    image: redis:7
    user: redis
    restart: unless-stopped
    command: [sh, -c, 'exec redis-server --save "" --requirepass "$$REDISCLI_AUTH"']
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

volumes:
  database:
  kernels:
  plugins:
