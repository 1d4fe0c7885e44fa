# SearXNG's defaults, with the changes that kitfox needs. compose.yaml supplies the secret, as SEARXNG_SECRET.
use_default_settings: true

general:
  instance_name: kitfox search

search:
  formats:
    - html
    - json  # off by default, and then the API answers 403

server:
  limiter: false  # it allows the API four requests an hour; only this machine can connect
  public_instance: false
