apiVersion: v2
name: shop
version: 1.2.3
appVersion: "4.5"
kubeVersion: ">=1.25.0"
dependencies:
  - {name: common, version: 0.1.0}
  - name: cache
    version: 0.1.0
    condition: cache.enabled
    import-values: [{child: service, parent: cacheService}]
  - {name: cache, version: 0.1.0, alias: sessions, tags: [sessions]}
