# `docker compose up`, then open http://127.0.0.1:8000
# For a classroom, set HOTLAP_LAN to this machine's address on its network.
name: hotlap

x-hotlap: &hotlap
  image: hotlap
  pull_policy: never
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-health: &health
  interval: 5s
  timeout: 5s
  start_period: 90s

x-policy: &policy
  <<: *hotlap
  restart: unless-stopped
  volumes: ["./models:/work/models:ro"]
  healthcheck:
    <<: *health
    test: [CMD, python, -S, -c, "import http.client as h; c = h.HTTPConnection('127.0.0.1', 9000); c.request('GET', '/healthz'); assert c.getresponse().status == 200"]

services:
  server:
    <<: *hotlap
    build: .
    restart: unless-stopped
    command: serve --config hotlap.toml --host 0.0.0.0
    environment: [HOTLAP_LAN, HOTLAP_OPERATOR_TOKEN]
    ports: ["127.0.0.1:8000:8000", "${HOTLAP_LAN:-127.0.0.1}:8000:8000"]
    extra_hosts: ["host.docker.internal:host-gateway"]
    volumes:
      - ./hotlap.toml:/work/hotlap.toml:ro
      - ./tracks:/work/tracks:ro
      - results:/data
    depends_on:
      rules: {condition: service_healthy}
      mlp: {condition: service_healthy}
      td3: {condition: service_healthy}
      planner: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, python, -S, -c, "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/healthz'); assert c.getresponse().status == 200"]

  # It trusts the server to say who is asking, so no port of it is published.
  garage:
    <<: *policy
    command: garage --host 0.0.0.0 --port 9000
    volumes: ["garage:/data"]

  rules:
    <<: *policy
    command: policy rules --host 0.0.0.0
    ports: ["127.0.0.1:9001:9000"]

  mlp:
    <<: *policy
    command: policy mlp --host 0.0.0.0
    ports: ["127.0.0.1:9002:9000"]

  td3:
    <<: *policy
    command: policy td3 --host 0.0.0.0
    ports: ["127.0.0.1:9003:9000"]

  planner:
    <<: *policy
    command: policy planner --host 0.0.0.0
    ports: ["127.0.0.1:9004:9000"]

  # Any other command: docker compose run --rm cli train mlp demos --out models/me.npz
  cli:
    <<: *hotlap
    profiles: [cli]
    # It reaches the published ports. If it depended on the server, Compose would start that anew
    # from any shell that lacks HOTLAP_LAN.
    network_mode: host
    volumes:
      - ./demos:/work/demos
      - ./models:/work/models
      - ./tracks:/work/tracks:ro

volumes:
  results:
  garage:
