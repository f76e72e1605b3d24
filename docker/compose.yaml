# Passwords and settings come from a file named .env in this folder: see docs/operating.md.
name: photodesk

x-photodesk: &photodesk
  build:
    context: ..
    dockerfile: docker/Dockerfile
  init: true
  restart: unless-stopped
  stop_grace_period: 20s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file:
    - path: .env
      required: false
  environment:
    DATABASE_URL: postgresql://photodesk@postgres/photodesk
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in docker/.env}
    REDIS_URL: redis://:${REDIS_PASSWORD:?set it in docker/.env}@redis:6379/0
    # The port is open to this machine alone, and a proxy here arrives from one of Docker's own addresses.
    PHOTODESK_PROXY: 10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16
  volumes:
    - data:/data
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  web:
    <<: *photodesk
    command: [photodesk, web, --host, 0.0.0.0]
    # For this machine and its proxy alone. Docker would open a port without an address past the firewall.
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/health')"]
      start_period: 60s

  worker:
    <<: *photodesk
    command: [photodesk, worker]

  listener:
    <<: *photodesk
    command: [photodesk, listen]

  postgres:
    image: postgres:15
    restart: unless-stopped
    command: [postgres, -c, max_connections=200]
    shm_size: 256mb
    environment:
      POSTGRES_USER: photodesk
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in docker/.env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that makes a new database listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=photodesk]
      interval: 5s
      start_period: 60s

  redis:
    image: redis:7
    restart: unless-stopped
    # It carries only word of work that the database records, so it need save nothing.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in docker/.env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in docker/.env}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

volumes:
  data:
  postgres:
