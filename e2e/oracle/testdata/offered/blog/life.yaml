chart: blog
version: 1.0.0
values: |
  site: example
  podAnnotations: { NOTE: x }
expose: [replicas, image.tag, admin, admin.password]
