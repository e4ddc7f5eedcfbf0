# docker compose -f deploy/compose.yaml up -d
# docker compose -f deploy/compose.yaml exec facerun facerun token
services:
  facerun:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    restart: unless-stopped
    command:
      - --web=0.0.0.0:8080
      - --device=facerun
      # - --camera=front=rtsp://192.168.1.20/stream2
      # - --mqtt=mqtt://facerun@homeassistant.local
    environment:
      TZ: ${TZ:-UTC}
      FACERUN_MQTT_PASSWORD: ${FACERUN_MQTT_PASSWORD:-}
    ports:
      - "8080:8080"
    volumes:
      - data:/data
    # For --camera=0:
    # devices:
    #   - /dev/video0

volumes:
  data:
