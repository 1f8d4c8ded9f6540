global:
  scrape_interval: 500ms
scrape_configs:
  - job_name: shop
    static_configs:
      - targets: ["127.0.0.1:8301", "127.0.0.1:8302", "127.0.0.1:8303"]
