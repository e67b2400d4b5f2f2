# Two replicas behind nginx, on http://127.0.0.1:8000:  docker compose -f deploy/compose.yaml up --build
name: thetahat

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  # Longer than a wait in the queue plus a computation, so that a stop loses no request.
  stop_grace_period: 70s

services:
  thetahat:
    <<: *confined
    build: ..
    environment:
      THETAHAT_API_KEYS: ${THETAHAT_API_KEYS:-}
      THETAHAT_CORS_ORIGINS: ${THETAHAT_CORS_ORIGINS:-}
    tmpfs: ["/tmp:size=64m"]
    deploy:
      replicas: 2
      resources:
        limits:
          memory: 4g

  nginx:
    <<: *confined
    image: nginx:stable-alpine
    user: nginx
    volumes: ["./nginx.conf:/etc/nginx/nginx.conf:ro"]
    tmpfs: ["/tmp:size=4g"]
    # To serve other machines, set THETAHAT_API_KEYS and remove the address.
    ports: ["127.0.0.1:8000:8080"]
    depends_on:
      thetahat:
        condition: service_healthy
        # nginx looks up the replicas only when it starts.
        restart: true
