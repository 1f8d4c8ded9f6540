services:
  web:
    image: localhost/billing:${REVISION}
    environment: {PORT: "${PORT}"}
    network_mode: host
    restart: unless-stopped
    depends_on: [db]
  db:  # stands in for a database: it notes each of its starts in a volume
    image: localhost/billing:1.0
    command: [sh, -c, "trap exit TERM; echo started >> /data/starts; sleep 100000 & wait"]
    network_mode: host
    volumes: ["data:/data"]
volumes:
  data:
