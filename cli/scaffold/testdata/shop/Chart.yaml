apiVersion: v2
name: shop
version: 1.0.0
description: A shop with a cache
dependencies:
  - {name: cache, version: 1.0.0, alias: fast-cache, condition: fast-cache.enabled}
  - {name: cache, version: 1.0.0, alias: spare, tags: [spares]}
