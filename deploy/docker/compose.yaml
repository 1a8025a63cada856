# A manager and its workers. In this folder:
#
#     (umask 077; echo "MANYPLY_TOKEN=$(head -c 24 /dev/urandom | base64)" > .env)
#     echo COMPOSE_PROJECT_NAME=manyply >> .env
#     docker compose build
#     docker compose up --detach --scale worker=3
#     docker compose exec manager manyply search chess --time 10s --manager localhost:7650

x-manyply: &manyply
  image: ${MANYPLY_IMAGE:-manyply}
  environment:
    MANYPLY_TOKEN: ${MANYPLY_TOKEN:?put a token in the file .env}
  restart: unless-stopped
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  manager:
    <<: *manyply
    build:
      context: ../..
      dockerfile: deploy/docker/Dockerfile
      # Each is taken from the environment, if it is set there.
      args: [BUILD_IMAGE, RUNTIME_IMAGE]
    command: [manager, "--listen=0.0.0.0:7650", --journal=/var/lib/manyply/journal]
    ports:
      - ${MANYPLY_PUBLISH:-127.0.0.1:7650}:7650
    volumes:
      - journal:/var/lib/manyply
    healthcheck:
      test: [CMD, manyply, status, "--manager=localhost:7650"]
      interval: 10s
      timeout: 10s

  # A worker waits for its manager, so the order in which they start does not matter.
  worker:
    <<: *manyply
    command:
      - worker
      - --manager=manager:7650
      - --threads=${MANYPLY_THREADS:-1}
      - --hash=${MANYPLY_HASH:-256MiB}

volumes:
  journal:
