global:
  # -- Whether caches use TLS
  tls: true
# -- The size of the cache
size: 16
# -- What to drop first
policy: lru
